"""`owl`: OWL-ViT (Minderer et al., 2022), which gives a box and features for each patch.

OWL-ViT's logit for a text is (cosine + shift) × scale, where the shift says how much like any
object the box looks. So a box's features begin with its shift and its unit class embedding, and a
text is 1 and then its unit embedding, times a typical scale. Their product is about the logit.

That embedding knows a card from a cup, but not one card from another. So the features go on with
the middle layers' states inside the box, which keep colours, counts and textures.
"""

from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import attrs
import numpy as np
from more_itertools import chunked

from core import Floats, Graph, Regions, UsageError, read_image
from core.types import Json, Object
from exports import usable_cores
from plugins.perceivers.base.image import (
    OPENAI_MEAN,
    OPENAI_STD,
    Checkpoint,
    ImageSettings,
    check_patches,
)
from plugins.perceivers.base.transformers_model import HfModel
from plugins.perceivers.engines.resampling import FLOAT
from plugins.support.hub import ANY_WEIGHTS, absolute_if_local, loading, weights_digest

if TYPE_CHECKING:
    import torch

UNSTATED = {
    "image_size": 768,
    "patch_size": 32,
    "hidden_size": 768,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "hidden_act": "quick_gelu",
}
"""transformers' defaults, which a config.json may leave out."""

DEPTHS = (1 / 2, 2 / 3, 5 / 6)
"""How far through the network the pooled layers are."""
TYPICAL_SCALE = 14
"""The default model's own varies from box to box, mostly between 11 and 17."""

LEAST_AREA = np.float32(1e-9)
"""Added to each box's share of the photo, so that their sum is never 0."""


@attrs.frozen(kw_only=True)
class OwlSettings(ImageSettings):
    model: str = attrs.field(default="google/owlvit-base-patch32", converter=absolute_if_local)


class Owl(HfModel):
    settings: OwlSettings
    teaching_settings = oblong_settings = MappingProxyType({})  # It keeps its own framing.

    def describe(self) -> Checkpoint:
        if (kind := self.config.get("model_type")) != "owlvit":
            raise UsageError(
                f"{self.settings.model} is a model of type {kind}, not OWL-ViT. Choose one that "
                "is, such as google/owlvit-base-patch16."
            )
        if self.settings.fit not in (None, "squash"):
            raise UsageError("owl looks for objects in the whole photo. Leave its fit unset.")
        vision = self._vision
        check_patches(self.settings, vision["patch_size"])
        return Checkpoint(
            identity={
                "model": f"owlvit, {vision['num_attention_heads']} heads, {vision['hidden_act']}",
                "weights": weights_digest(self.folder, ANY_WEIGHTS),
                "features": f"shift, class, layers {','.join(map(str, self._layers))}",
            },
            revision=self.files.commit(self.folder),
            size=vision["image_size"],
            fit="squash",
            filter="bicubic",
            mean=self.preprocessor.get("image_mean", OPENAI_MEAN),
            std=self.preprocessor.get("image_std", OPENAI_STD),
        )

    def load_network(self) -> "torch.nn.Module":
        resized = self.framing.size != self.checkpoint.size
        with loading(self.settings.model):
            from plugins.perceivers.owl.tower import RegionTower

            return RegionTower(self.folder, resized=resized, layers=self._layers)

    def perceive_regions(self, objects: Sequence[Object]) -> list[Regions]:
        found = []
        for group in chunked(objects, usable_cores()):  # Only these are held at full size.
            photos = [read_image(thing) for thing in group]  # type: ignore[arg-type]
            for photo, rows in zip(photos, self._rows(photos), strict=True):
                size = photo.shape[1], photo.shape[0]
                boxes = rows[:, :4] * np.array(size * 2, np.float32)
                found.append(Regions(size=size, boxes=boxes, features=rows[:, 4:]))
        return found

    def regions_to_onnx(self, graph: Graph, images: str) -> tuple[str, str]:
        corners, features = self._rows_to_onnx(graph, images)
        sides = graph.op("Gather", graph.op("Shape", images), np.array([2, 1, 2, 1]))
        return graph.op("Mul", corners, graph.op("Cast", sides, to=FLOAT)), features

    def perceive(self, objects: Sequence[Object]) -> Floats:
        """A whole photo's features are the mean of its boxes', weighted by area."""
        if not objects:
            return np.empty((0, 0), np.float32)
        rows = self._rows(objects)
        areas = (rows[..., 2:4] - rows[..., :2]).prod(axis=2, keepdims=True) + LEAST_AREA
        features: Floats = (rows[..., 4:] * areas).sum(axis=1) / areas.sum(axis=1)
        return features

    def to_onnx(self, graph: Graph, images: str) -> str:
        corners, features = self._rows_to_onnx(graph, images)
        starts, ends = graph.ops("Split", 2, corners, np.array([2, 2]), axis=2)
        areas = graph.op("ReduceProd", graph.op("Sub", ends, starts), np.array([2]))
        areas = graph.op("Add", areas, np.array(LEAST_AREA))
        weighted, total = (
            graph.op("ReduceSum", each, np.array([1]), keepdims=0)
            for each in (graph.op("Mul", features, areas), areas)
        )
        return graph.op("Div", weighted, total)

    def embed_text(self, texts: Sequence[str]) -> Floats:
        given = super().embed_text(texts)
        rows = np.zeros((len(texts), self._dim), np.float32)
        rows[:, 0] = 1
        rows[:, 1 : 1 + given.shape[1]] = given / np.linalg.norm(given, axis=1, keepdims=True)
        return rows * np.float32(TYPICAL_SCALE)

    def _rows(self, objects: Sequence[Object]) -> Floats:
        """[objects, patches, 4 + dim]."""
        return super().perceive(objects).reshape(len(objects), -1, 4 + self._dim)

    def _rows_to_onnx(self, graph: Graph, images: str) -> list[str]:
        patches = (self.framing.size // self._vision["patch_size"]) ** 2
        shape = np.array([-1, patches, 4 + self._dim])
        rows = graph.op("Reshape", super().to_onnx(graph, images), shape)
        return graph.ops("Split", 2, rows, np.array([4, self._dim]), axis=2)

    @property
    def _vision(self) -> Json:
        return {**UNSTATED, **self.config.get("vision_config", {})}

    @property
    def _layers(self) -> list[int]:
        return sorted({max(1, round(at * self._vision["num_hidden_layers"])) for at in DEPTHS})

    @property
    def _dim(self) -> int:
        classes = self.config.get("text_config", {}).get("hidden_size", 512)
        return int(classes + 1 + self._vision["hidden_size"])
