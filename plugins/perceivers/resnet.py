"""A ResNet (He et al., 2016), from timm. Features are its last pooled activations."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from core import UsageError
from plugins.perceivers.base.image import Checkpoint, ImagePerceiver, ImageSettings
from plugins.support.hub import ModelFiles, absolute_if_local, loading, read_config, weights_digest

if TYPE_CHECKING:
    import torch


@attrs.frozen(kw_only=True)
class ResnetSettings(ImageSettings):
    model: str = attrs.field(default="timm/resnet18.a1_in1k", converter=absolute_if_local)


class Resnet(ImagePerceiver):
    settings: ResnetSettings

    def downloads(self) -> Sequence[str]:
        return self._files.plan()

    def describe(self) -> Checkpoint:
        folder = self._folder
        config = read_config(folder / "config.json")
        if "architecture" not in config:
            raise UsageError(
                f"{self.settings.model} is not in timm's format. Choose a model that is, such as "
                "timm/resnet50.a1_in1k."
            )
        trained = config.get("pretrained_cfg", config)
        return Checkpoint(
            identity={"model": config["architecture"], "weights": weights_digest(folder)},
            revision=self._files.commit(folder),
            size=trained.get("input_size", [224])[-1],
            fit="squash",
            filter="bilinear" if trained.get("interpolation") == "bilinear" else "bicubic",
            mean=trained.get("mean", (0.485, 0.456, 0.406)),
            std=trained.get("std", (0.229, 0.224, 0.225)),
        )

    def load_network(self) -> "torch.nn.Module":
        with loading(self.settings.model):
            import timm

            # Loaded with its classifier, so that timm insists on every weight.
            network = timm.create_model(f"local-dir:{self._folder}", pretrained=True)
            network.reset_classifier(0)
            pooled: torch.nn.Module = network
            return pooled

    @property
    def _files(self) -> ModelFiles:
        required = ("config.json", "model.safetensors")
        return ModelFiles(self.settings.model, required, stored=self.stored_space)

    @cached_property
    def _folder(self) -> Path:
        return self._files.fetch(self.progress)
