"""CLIP (Radford et al., 2021) and its kin, from open_clip. Features are unnormalised embeddings."""

import hashlib
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs

from core import Floats, UsageError
from plugins.devices import torch_device
from plugins.hub import absolute_if_local, loading, remembered_digest
from plugins.perceivers.captions import DualEncoder, Embed
from plugins.perceivers.clip_sources import BuiltIn, Repository, find_source
from plugins.perceivers.framing import Fit
from plugins.perceivers.image import Checkpoint, ImageSettings, check_patches

if TYPE_CHECKING:
    import torch

FITS: dict[str, Fit] = {"shortest": "crop", "longest": "pad", "squash": "squash"}
OPENAI_MEAN = (0.48145466, 0.4578275, 0.40821073)
OPENAI_STD = (0.26862954, 0.26130258, 0.27577711)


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
        fetched = self._source.fetch(self.progress)
        if (vision := fetched.architecture.get("vision_cfg")) is None:
            raise UsageError(f"{self.settings.model} has no image tower. Choose another model.")
        if "patch_size" in vision:
            check_patches(self.settings, vision["patch_size"])
        size, preprocessing = vision.get("image_size", 224), fetched.preprocessing
        # The same weights fit several architectures, such as those with and without QuickGELU.
        layout = hashlib.sha256(json.dumps(fetched.architecture, sort_keys=True).encode())
        return Checkpoint(
            identity={
                "model": f"open_clip {layout.hexdigest()[:12]}",
                "weights": remembered_digest(fetched.weights),
            },
            size=size if isinstance(size, int) else size[0],
            fit=FITS[preprocessing.get("resize_mode") or "shortest"],
            filter="bilinear" if preprocessing.get("interpolation") == "bilinear" else "bicubic",
            mean=preprocessing.get("mean") or OPENAI_MEAN,
            std=preprocessing.get("std") or OPENAI_STD,
        )

    def load_network(self) -> "torch.nn.Module":
        from plugins.perceivers.torch_engine import Calling

        return Calling(self._load(self.framing.size), "encode_image", normalize=False)

    def load_text_tower(self) -> Embed:
        import open_clip
        import torch

        place = torch_device(self.device)
        model = self._load(None).to(place)
        with loading(self.settings.model):
            name = self._source.fetch(self.progress, tokenizer=True).name
            tokenizer = open_clip.get_tokenizer(name)

        @torch.inference_mode()
        def embed(texts: list[str]) -> Floats:
            tokens = tokenizer(texts).to(place)
            features: Floats = model.encode_text(tokens, normalize=False).cpu().numpy()
            return features

        return embed

    @property
    def _source(self) -> Repository | BuiltIn:
        return find_source(self.settings.model, self.settings.pretrained)

    def _load(self, size: int | None) -> Any:
        fetched = self._source.fetch(self.progress)
        with loading(f"{self.settings.model} from {fetched.weights}"):
            import open_clip

            # Without require_pretrained, open_clip would go on with random weights.
            return open_clip.create_model(
                fetched.name, str(fetched.weights), force_image_size=size, require_pretrained=True
            ).eval()
