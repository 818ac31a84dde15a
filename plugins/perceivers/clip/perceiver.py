"""CLIP (Radford et al., 2021) and its kin, from open_clip. Features are unnormalised embeddings."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from core import Floats, UsageError
from core.types import Json
from plugins.perceivers.base.dual_encoder import DualEncoder, Embed
from plugins.perceivers.base.image import (
    OPENAI_MEAN,
    OPENAI_STD,
    Checkpoint,
    ImageSettings,
    check_patches,
)
from plugins.perceivers.clip.sources import BuiltIn, Fetched, Repository, find_source, text_config
from plugins.perceivers.engines.framing import WHITE, Fit
from plugins.support.cache import json_digest, remembered_digest
from plugins.support.devices import torch_device
from plugins.support.hub import absolute_if_local, loading

if TYPE_CHECKING:
    import torch

FITS: dict[str, Fit] = {"shortest": "crop", "longest": "pad", "squash": "squash"}
CONTEXT_LENGTH = 77
"""open_clip's default, in tokens."""


@attrs.frozen(kw_only=True)
class ClipSettings(ImageSettings):
    model: str = attrs.field(default="ViT-B-32-quickgelu", converter=absolute_if_local)
    """An open_clip architecture, or a hub name or folder that has an open_clip_config.json."""
    pretrained: str = attrs.field(default="openai", converter=absolute_if_local)
    """For an architecture: one of its tags, or a checkpoint file."""


class Clip(DualEncoder):
    settings: ClipSettings

    def downloads(self) -> Sequence[str]:
        return self._source.plan()

    def describe(self) -> Checkpoint:
        fetched = self._fetched
        if (vision := fetched.architecture.get("vision_cfg")) is None:
            raise UsageError(f"{self.settings.model} has no image tower. Choose another model.")
        if named := re.search(r"patch(\d+)", vision.get("timm_model_name") or ""):
            check_patches(self.settings, int(named[1]))
        elif not vision.get("timm_model_name"):
            check_patches(self.settings, vision.get("patch_size") or 1)
        height, width = np.broadcast_to(vision.get("image_size", 224), 2).tolist()
        if height != width:
            raise UsageError(
                f"{self.settings.model} sees {width} × {height} px, and showtell frames photos "
                "as squares. Choose another model."
            )
        preprocessing = fetched.preprocessing
        # The same weights fit several architectures, such as those with and without QuickGELU.
        layout = json_digest(fetched.architecture)[:12]
        return Checkpoint(
            identity={
                "model": f"open_clip {layout}",
                "weights": remembered_digest(fetched.weights),
            },
            revision=fetched.revision,
            size=height,
            fit=FITS[preprocessing.get("resize_mode") or "shortest"],
            padding=self._padding(),
            filter="bilinear" if preprocessing.get("interpolation") == "bilinear" else "bicubic",
            mean=np.broadcast_to(preprocessing.get("mean") or OPENAI_MEAN, 3).tolist(),
            std=np.broadcast_to(preprocessing.get("std") or OPENAI_STD, 3).tolist(),
        )

    def load_network(self) -> "torch.nn.Module":
        from plugins.perceivers.engines.torch_engine import Calling

        size = self.framing.size
        model = self._load(None if size == self.checkpoint.size else size)
        return Calling(model, "encode_image", normalize=False)

    def load_text_tower(self) -> Embed:
        import torch

        place = torch_device(self.device)
        tokenizer, model = self._tokenizer(), self._load(None).to(place)

        @torch.inference_mode()
        def embed(texts: list[str]) -> Floats:
            tokens = tokenizer(texts).to(place)
            features: Floats = model.encode_text(tokens, normalize=False).cpu().numpy()
            return features

        return embed

    @property
    def _source(self) -> Repository | BuiltIn:
        return find_source(self.settings.model, self.settings.pretrained, self.stored_space)

    @cached_property
    def _fetched(self) -> Fetched:
        return self._source.fetch(self.progress)

    @property
    def _text(self) -> Json:
        return self._fetched.architecture.get("text_cfg") or {}

    def _padding(self) -> int:
        """A model that was trained on padded photos has its own colour. Others get white."""
        own = self._fetched.preprocessing
        if self.stored_space.get("fit") == "pad":  # Words keep the colour they were taught with.
            return int(self.stored_space.get("padding", WHITE))
        return int(own.get("fill_color") or 0) if own.get("resize_mode") == "longest" else WHITE

    def _tokenizer(self) -> Any:
        with loading(self.settings.model):
            import open_clip

            if not (named := self._text.get("hf_tokenizer_name")):
                return open_clip.get_tokenizer(self._fetched.name)
            # Given its name, open_clip would ask the hub for it every time.
            return open_clip.tokenizer.HFTokenizer(
                str(self._source.tokenizer(self._fetched, named, self.progress)),
                context_length=self._text.get("context_length", CONTEXT_LENGTH),
                tokenizer_mode=self._text.get("tokenizer_mode"),
                **{**self._text.get("tokenizer_kwargs", {}), "trust_remote_code": False},
            )

    def _load(self, size: int | None) -> Any:
        fetched, changes = self._fetched, {}
        if named := self._text.get("hf_model_name"):  # Likewise for its config.json.
            local = str(text_config(named, self.progress))
            changes["text_cfg"] = {
                **self._text,
                "hf_model_name": local,
                "hf_model_pretrained": False,
            }
        with loading(f"{self.settings.model} from {fetched.weights}"):
            import open_clip

            # Without require_pretrained, open_clip would go on with random weights.
            model = open_clip.create_model(
                fetched.name,
                str(fetched.weights),
                force_image_size=size,
                require_pretrained=True,
                **changes,
            )
        if isinstance(source := self._source, BuiltIn):
            source.check_activation(model)
        return model.eval()
