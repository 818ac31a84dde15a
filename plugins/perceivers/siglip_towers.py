"""SigLIP's two networks, in torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from core import Floats, ShowtellError
from core.types import Device
from plugins.devices import torch_device
from plugins.perceivers.captions import Embed


class VisionTower(nn.Module):
    """Normalised pixels to the pooled output, followed by the mean token of each of `layers`."""

    def __init__(self, folder: Path, size: int, layers: Sequence[int]) -> None:
        super().__init__()
        # Eager attention exports to fewer and cheaper nodes.
        model = _pretrained(transformers.SiglipVisionModel, folder, attn_implementation="eager")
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


def text_tower(folder: Path, device: Device) -> Embed:
    place = torch_device(device)
    model = _pretrained(transformers.SiglipTextModel, folder).to(place)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    length = model.config.max_position_embeddings

    @torch.inference_mode()
    def embed(texts: list[str]) -> Floats:
        # It was trained on texts padded to full length, unmasked, and pools the last position.
        tokens = tokenizer(
            texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        features: Floats = model(tokens["input_ids"].to(place)).pooler_output.cpu().numpy()
        return features

    return embed


def _pretrained(kind: Any, folder: Path, **options: Any) -> Any:
    transformers.utils.logging.disable_progress_bar()
    model, report = kind.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True, **options
    )
    # transformers would fill the gaps with random weights, and only warn.
    if missing := sorted(report["missing_keys"]):
        raise ShowtellError(
            f"The checkpoint in {folder} lacks {len(missing)} of {kind.__name__}'s weights, such "
            f"as {missing[0]}. Choose a complete SigLIP model."
        )
    return model.eval()
