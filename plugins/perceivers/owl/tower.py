"""OWL-ViT's image network with its box and class heads, in torch."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from plugins.support.transformers_loading import load_model

SPREAD, LEAST_SPREAD = 1 / 8, 0.3
"""The deviation of the Gaussian that pools a box: as a share of its side, and in patches."""
STATES_LENGTH = 0.7
"""Beside the class embedding's 1. Any longer, and one taught box finds mostly its neighbours."""


class RegionTower(nn.Module):
    """Normalised pixels to a row for each patch, laid end to end.

    A row is a box's corners from 0 to 1, the logit's shift, the class embedding at unit length,
    and the states of `layers`, normalised and averaged over the middle of the box.
    """

    def __init__(self, folder: Path, *, resized: bool, layers: Sequence[int]) -> None:
        super().__init__()
        self.model = load_model("OwlViTForObjectDetection", folder, vision=True)
        self.resized, self.layers = resized, layers

    def forward(self, pixels: Tensor) -> Tensor:
        vision = self.model.owlvit.vision_model
        states = vision.embeddings(pixels, interpolate_pos_encoding=self.resized)
        states, inner = vision.pre_layernorm(states), []
        for number, layer in enumerate(vision.encoder.layers, start=1):
            states = layer(states, None)
            if number in self.layers:
                inner.append(nn.functional.layer_norm(states[:, 1:], states.shape[2:]))
        states = vision.post_layernorm(states)
        tokens = self.model.layer_norm(states[:, 1:] * states[:, :1])  # [n, patches, width]
        side = pixels.shape[-1] // vision.config.patch_size
        grid = tokens.unflatten(1, (side, side))
        centres, sides = self.model.box_predictor(tokens, grid, self.resized).split(2, dim=-1)
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1).clamp(0, 1)
        head = self.model.class_head
        classes = nn.functional.normalize(head.dense0(tokens), dim=-1)
        middle = torch.stack(inner).mean(dim=0) * (STATES_LENGTH / states.shape[2] ** 0.5)
        pooled = _pooling(corners * side, side) @ middle
        return torch.cat([corners, head.logit_shift(tokens), classes, pooled], dim=-1).flatten(1)


def _pooling(corners: Tensor, side: int) -> Tensor:
    """[n, boxes, patches], from corners that are measured in patches. Each row sums to 1."""
    starts, ends = corners[..., :2, None], corners[..., 2:, None]
    places = torch.arange(side, dtype=corners.dtype, device=corners.device) + 0.5
    distances = (places - (starts + ends) / 2) / ((ends - starts) * SPREAD).clamp(LEAST_SPREAD)
    # Without a bound, the far patches' weights would be subnormal floats, which are slow.
    across, down = (-distances.square().clamp(max=40) / 2).softmax(dim=-1).unbind(2)
    return (down[..., :, None] * across[..., None, :]).flatten(2)
