"""The image and text networks of a transformers model, in torch. No code of the model's is run."""

import inspect
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from core import Floats
from core.types import Device
from plugins.perceivers.base.dual_encoder import Embed
from plugins.support.devices import torch_device
from plugins.support.transformers_loading import load_model, load_tokenizer


class ImageTower(nn.Module):
    """Normalised pixels to what the model compares with text, or else to its pooled output.

    A model without one gives its class token, or else the mean of its last states.
    """

    def __init__(self, folder: Path, *, resized: bool, bgr: bool) -> None:
        super().__init__()
        self.model, self.bgr = load_model("AutoModel", folder, vision=True), bgr
        self.method = "get_image_features" if has_text_tower(self.model) else "forward"
        takes = inspect.signature(getattr(self.model, self.method)).parameters
        self.options: dict[str, object] = {}
        if resized and "interpolate_pos_encoding" in takes:
            self.options["interpolate_pos_encoding"] = True
        self.class_token = any("cls_token" in name for name, _ in self.model.named_parameters())
        self.masks = "noise" in takes  # A masked autoencoder hides random patches unless stopped.
        if self.masks:
            self.model.config.mask_ratio = 0.0

    def forward(self, pixels: Tensor) -> Tensor:
        options = dict(self.options)
        if self.masks:
            patches = (pixels.shape[-1] // self.model.config.patch_size) ** 2
            order = torch.arange(patches, dtype=pixels.dtype, device=pixels.device)
            options["noise"] = order.expand(pixels.shape[0], -1)
        pixels = pixels.flip(1) if self.bgr else pixels
        given = getattr(self.model, self.method)(pixel_values=pixels, **options)
        if (pooled := _pooled(given)) is not None:
            return pooled.flatten(1)
        states: Tensor = given.last_hidden_state
        if states.ndim == 4:  # [n, channels, height, width]
            return states.mean(dim=(2, 3))
        return states[:, 0] if self.class_token else states.mean(dim=1)


def has_text_tower(model: object) -> bool:
    return hasattr(model, "get_image_features") and hasattr(model, "get_text_features")


def text_tower(folder: Path, device: Device) -> Embed:
    place = torch_device(device)
    model = load_model("AutoModel", folder, vision=True).to(place)
    tokenizer = load_tokenizer(folder)
    length = min(model.config.text_config.max_position_embeddings, tokenizer.model_max_length)
    # SigLIP was trained on texts padded to full length, unmasked, and pools the last position.
    siglip = model.config.model_type == "siglip"
    # SigLIP 2 was trained on lower case and says so, but its tokenizer pays no heed.
    lower = siglip and tokenizer.init_kwargs.get("do_lower_case", False)

    @torch.inference_mode()
    def embed(texts: list[str]) -> Floats:
        tokens = tokenizer(
            [text.lower() for text in texts] if lower else texts,
            padding="max_length" if siglip else "longest",
            max_length=length,
            truncation=True,
            return_attention_mask=True,
            return_tensors="pt",
        ).to(place)
        mask = None if siglip else tokens["attention_mask"]
        given = model.get_text_features(input_ids=tokens["input_ids"], attention_mask=mask)
        pooled = _pooled(given)
        assert pooled is not None
        features: Floats = pooled.cpu().numpy()
        return features

    return embed


def _pooled(output: Any) -> Tensor | None:
    return output if isinstance(output, Tensor) else getattr(output, "pooler_output", None)
