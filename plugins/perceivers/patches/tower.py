"""A vision transformer's patches, in torch."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from plugins.perceivers.base.transformers_towers import ImageTower


class PatchTower(ImageTower):
    """Normalised pixels to a unit row for each patch, laid end to end: the mean of `layers`."""

    def __init__(
        self, folder: Path, *, resized: bool, bgr: bool, layers: Sequence[int], patches: int
    ) -> None:
        super().__init__(folder, resized=resized, bgr=bgr)
        self.layers, self.patches = layers, patches

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = pixels.flip(1) if self.bgr else pixels
        states = self.model(pixel_values=pixels, output_hidden_states=True, **self.options)
        # The class token and any registers come first.
        chosen = [states.hidden_states[layer][:, -self.patches :] for layer in self.layers]
        total = torch.stack([nn.functional.layer_norm(one, one.shape[2:]) for one in chosen]).sum(0)
        return nn.functional.normalize(total, dim=-1).flatten(1)
