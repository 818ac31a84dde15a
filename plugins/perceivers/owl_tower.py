"""OWL-ViT's image network with its box and class heads, in torch."""

from pathlib import Path

import torch
import transformers
from torch import Tensor, nn

from plugins.perceivers.hf_towers import load_model


class RegionTower(nn.Module):
    """Normalised pixels to a row for each patch, laid end to end.

    A row is a box's corners from 0 to 1, the class embedding at unit length, the logit's shift,
    and with `tokens` the state that all those were computed from.
    """

    def __init__(self, folder: Path, *, resized: bool, tokens: bool) -> None:
        super().__init__()
        self.model = load_model(transformers.OwlViTForObjectDetection, folder)
        self.resized, self.tokens = resized, tokens

    def forward(self, pixels: Tensor) -> Tensor:
        grid, _ = self.model.image_embedder(pixels, interpolate_pos_encoding=self.resized)
        tokens = grid.flatten(1, 2)  # [n, patches, width]
        centres, sides = self.model.box_predictor(tokens, grid, self.resized).split(2, dim=-1)
        corners = torch.cat([centres - sides / 2, centres + sides / 2], dim=-1).clamp(0, 1)
        head = self.model.class_head
        classes = nn.functional.normalize(head.dense0(tokens), dim=-1)
        parts = [corners, classes, head.logit_shift(tokens), *([tokens] if self.tokens else [])]
        return torch.cat(parts, dim=-1).flatten(1)
