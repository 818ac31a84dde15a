"""SigLIP (Zhai et al., 2023), from transformers. Features are its pooled output, unnormalised."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import attrs
import numpy as np

from core import Floats, UsageError
from plugins.perceivers.base.image import Checkpoint, ImageSettings, check_patches
from plugins.perceivers.base.transformers_model import HfModel
from plugins.support.hub import ANY_WEIGHTS, absolute_if_local, loading, weights_digest

if TYPE_CHECKING:
    import torch

UNSTATED = {
    "image_size": 224,
    "patch_size": 16,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "hidden_act": "gelu_pytorch_tanh",
}
"""transformers' defaults, which a config.json may leave out."""

PILLOW_BILINEAR = 2


@attrs.frozen(kw_only=True)
class SiglipSettings(ImageSettings):
    model: str = attrs.field(default="google/siglip-base-patch16-224", converter=absolute_if_local)
    layers: tuple[int, ...] = ()
    """Encoder layers, from 1, whose mean patch token is appended to the features, in this order."""


class Siglip(HfModel):
    settings: SiglipSettings
    # The middle layer keeps counts, colours and textures that the last loses, and costs no time.
    teaching_settings = MappingProxyType({"fit": "squash", "layers": "6"})

    def describe(self) -> Checkpoint:
        config, preprocessing = self.config, self.preprocessor
        if (kind := config.get("model_type")) not in ("siglip", "siglip_vision_model"):
            raise UsageError(
                f"{self.settings.model} is a model of type {kind}, not SigLIP. Choose a SigLIP "
                "model, or the perceiver hf."
            )
        vision = {**UNSTATED, **config.get("vision_config", config)}
        check_patches(self.settings, vision["patch_size"])
        depth = vision["num_hidden_layers"]
        if not all(1 <= layer <= depth for layer in self.settings.layers):
            raise UsageError(
                f"{self.settings.model} has {depth} layers, so choose layers from 1 to {depth}."
            )
        return Checkpoint(
            identity={
                "model": f"siglip, {vision['num_attention_heads']} heads, {vision['hidden_act']}",
                "weights": weights_digest(self.folder, ANY_WEIGHTS),
                "layers": ",".join(map(str, self.settings.layers)),
            },
            revision=self.files.commit(self.folder),
            size=vision["image_size"],
            fit="squash",
            filter="bilinear" if preprocessing.get("resample") == PILLOW_BILINEAR else "bicubic",
            mean=preprocessing.get("image_mean", [0.5] * 3),
            std=preprocessing.get("image_std", [0.5] * 3),
        )

    def load_network(self) -> "torch.nn.Module":
        with loading(self.settings.model):
            from plugins.perceivers.siglip.tower import VisionTower

            return VisionTower(self.folder, self.framing.size, self.settings.layers)

    def embed_text(self, texts: Sequence[str]) -> Floats:
        """Texts compare with the pooled output alone, so they are 0 beside each of `layers`."""
        pooled = super().embed_text(texts)
        return np.pad(pooled, ((0, 0), (0, pooled.shape[1] * len(self.settings.layers))))
