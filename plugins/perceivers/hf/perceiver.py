"""`hf`: any image model from transformers, such as DINOv2, with the model's own preprocessing."""

import json
from functools import cached_property
from importlib import metadata
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import attrs

from core import UsageError, first_line
from core.files import cache_folder, file_digest
from core.types import Json
from plugins.perceivers.base.image import Checkpoint, ImageSettings, check_patches
from plugins.perceivers.base.transformers_model import HfModel
from plugins.support.cache import json_digest, remembered
from plugins.support.hub import ANY_WEIGHTS, absolute_if_local, loading, weights_digest

if TYPE_CHECKING:
    import torch

INCIDENTAL = (
    "_name_or_path",
    "dtype",
    "id2label",
    "label2id",
    "torch_dtype",
    "transformers_version",
)
"""What a config.json says that changes no feature."""


@attrs.frozen(kw_only=True)
class HfSettings(ImageSettings):
    model: str = attrs.field(default="facebook/dinov2-small", converter=absolute_if_local)


class Hf(HfModel):
    settings: HfSettings
    teaching_settings = oblong_settings = MappingProxyType({})  # It keeps its own framing.

    @property
    def embeds_text(self) -> bool:
        return super().embeds_text and bool(self._facts["text"])

    def describe(self) -> Checkpoint:
        facts = self._facts
        check_patches(self.settings, facts["patch"])
        if not (facts["faithful"] or self.settings.fit):
            raise UsageError(
                f"{self.settings.model} prepares photos in a way that showtell cannot repeat "
                "exactly. To use it all the same, set perceiver.fit to squash, pad or crop."
            )
        layout = {key: value for key, value in self.config.items() if key not in INCIDENTAL}
        return Checkpoint(
            identity={
                "model": f"{self.config['model_type']} {json_digest([layout, facts['bgr']])[:12]}",
                "weights": weights_digest(self.folder, ANY_WEIGHTS),
            },
            revision=self.files.commit(self.folder),
            size=facts["size"],
            crop=facts["size"] / facts["resized"],
            crop_down=True,
            fit=facts["fit"],
            filter=facts["filter"],
            mean=facts["mean"],
            std=facts["std"],
        )

    def load_network(self) -> "torch.nn.Module":
        size = self.framing.size
        with loading(self.settings.model):
            import torch

            from plugins.perceivers.base.transformers_towers import ImageTower

            resized = size != self.checkpoint.size
            tower = ImageTower(self.folder, resized=resized, bgr=self._facts["bgr"])
            try:
                with torch.no_grad():
                    tower(torch.zeros(1, 3, size, size))
            except (AttributeError, RuntimeError, TypeError, ValueError) as error:
                advice = "Leave perceiver.size unset" if resized else "Choose an image encoder"
                raise UsageError(
                    f"{self.settings.model} gives no features for a photo of {size} px "
                    f"({first_line(error)[:200]}). {advice}."
                ) from error
            return tower

    @cached_property
    def _facts(self) -> Json:
        """What only transformers can tell. It takes seconds to import, so it is asked once."""

        def inspect() -> bytes:
            with loading(self.settings.model):
                from plugins.perceivers.hf.preprocessing import inspect_model

                return json.dumps(inspect_model(self.folder, self.settings.model)).encode()

        recipe = file_digest(Path(__file__).with_name("preprocessing.py"))
        key = [self.config, self.preprocessor, metadata.version("transformers"), recipe]
        path = cache_folder("transformers", json_digest(key)[:32])
        return dict(json.loads(remembered(path, inspect)))
