"""SigLIP's image network in torch, opened up so that its inner layers can be read."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from plugins.support.transformers_loading import load_model


class VisionTower(nn.Module):
    """Normalised pixels to the pooled output, followed by the mean token of each of `layers`."""

    def __init__(self, folder: Path, size: int, layers: Sequence[int]) -> None:
        super().__init__()
        model = load_model("SiglipVisionModel", folder, vision=True)
        self.parts = getattr(model, "vision_model", model)
        self.layers = layers
        embeddings = self.parts.embeddings
        # Interpolated here, once, so that the exported graph holds a constant.
        tokens = torch.empty(1, (size // embeddings.patch_size) ** 2, embeddings.embed_dim)
        self.positions = nn.Buffer(embeddings.interpolate_pos_encoding(tokens, size, size).detach())

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.parts.embeddings.patch_embedding(pixels)
        tokens = patches.flatten(2).transpose(1, 2) + self.positions  # [n, patches, width]
        means = {}
        for number, layer in enumerate(self.parts.encoder.layers, start=1):
            tokens = layer(tokens, None)
            if number in self.layers:
                means[number] = tokens.mean(dim=1)
        pooled = self.parts.head(self.parts.post_layernorm(tokens))
        return torch.cat([pooled, *(means[number] for number in self.layers)], dim=1)
