"""`owl`: OWL-ViT (Minderer et al., 2022), which gives a box and features for each patch.

OWL-ViT's logit for a text is (cosine + shift) × scale, where the shift says how much like any
object the box looks. So a box's features begin with its shift and its unit class embedding, and a
text is 1 and then its unit embedding, times a typical scale. Their product is about the logit.

That embedding knows a card from a cup, but not one card from another. So the features go on with
the middle layers' states inside the box, which keep colours, counts and textures.

A large photo is seen whole, and also in tiles. Each tile adds its likeliest boxes, but for those
that its edge cuts off.
"""

from collections.abc import Iterator, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import attrs
import numpy as np
from more_itertools import chunked

from core import Floats, Graph, Regions, UsageError, read_image
from core.types import Json, Object, Pixels, Space
from exports import usable_cores
from plugins.perceivers.base.image import (
    OPENAI_MEAN,
    OPENAI_STD,
    Checkpoint,
    ImageSettings,
    check_patches,
)
from plugins.perceivers.base.transformers_model import HfModel
from plugins.perceivers.engines.resampling import FLOAT, ints
from plugins.perceivers.engines.tiling import TILE_VALIDATOR, Side, Tiling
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

TILE_CELLS, TILE_SHARE = 24, 6
"""The first sets the tiles' overlap. One in so many of a tile's boxes is kept."""
CUT_OFF = 0.01
"""How near to a tile's inner edge a box may come, as a share of its side."""

LEAST_AREA = np.float32(1e-9)
"""Added to each box's share of the photo, so that their sum is never 0."""


@attrs.frozen(kw_only=True)
class OwlSettings(ImageSettings):
    model: str = attrs.field(default="google/owlvit-base-patch32", converter=absolute_if_local)
    tile: int | None = attrs.field(default=None, validator=TILE_VALIDATOR)
    """A side of over 1.5 times so many pixels is cut into tiles of at most that. None cuts none."""


class Owl(HfModel):
    settings: OwlSettings
    teaching_settings = MappingProxyType({"tile": 2000})
    finer_settings = tuple({"tile": side} for side in (1200, 800, 500))
    oblong_settings = MappingProxyType({})  # It keeps its own framing.

    @property
    def space(self) -> Space:
        return {**super().space, **({"tile": self.settings.tile} if self.settings.tile else {})}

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
                rows[:, :4] *= np.array(size * 2, np.float32)
                every = np.vstack([rows, *self._tiles_rows(photo)])
                found.append(Regions(size=size, boxes=every[:, :4], features=every[:, 4:]))
        return found

    def regions_to_onnx(self, graph: Graph, images: str) -> tuple[str, str]:
        op, squares = graph.op, self.framing.to_onnx(graph, images)
        photos = op("Shape", images, end=1)
        if self.settings.tile:
            # An uncut photo is its own tile, which is dropped before and after the network.
            tiles, down, across = Tiling(self.settings.tile, TILE_CELLS).to_onnx(graph, images)
            count = op("Mul", down.tiles, across.tiles)
            added = op("Where", op("Greater", count, ints(1)), count, ints(0))
            squares = op("Concat", squares, self.framing.to_onnx(graph, tiles), axis=0)
            squares = op("Slice", squares, ints(0), op("Mul", photos, op("Add", added, ints(1))))
        every = self._rows_to_onnx(graph, squares)
        rows = op("Slice", every, ints(0), photos)
        corners, features = graph.ops("Split", 2, rows, ints(4, self._dim), axis=2)
        sides = op("Cast", op("Gather", op("Shape", images), ints(2, 1, 2, 1)), to=FLOAT)
        parts = [op("Mul", corners, sides), features]
        if self.settings.tile:
            rows = op(
                "Slice", every, op("Neg", op("Mul", photos, count)), op("Shape", every, end=1)
            )
            end = op("Add", op("Mul", added, ints(self._kept)), ints(self._patches))
            more = self._tiles_to_onnx(graph, rows, down, across)
            joined = (op("Concat", *pair, axis=1) for pair in zip(parts, more, strict=True))
            parts = [op("Slice", part, ints(0), end, ints(1)) for part in joined]
        return parts[0], parts[1]

    def perceive(self, objects: Sequence[Object]) -> Floats:
        """A whole photo's features are the mean of its boxes', weighted by area."""
        if not objects:
            return np.empty((0, 0), np.float32)
        rows = self._rows(objects)
        areas = (rows[..., 2:4] - rows[..., :2]).prod(axis=2, keepdims=True) + LEAST_AREA
        features: Floats = (rows[..., 4:] * areas).sum(axis=1) / areas.sum(axis=1)
        return features

    def to_onnx(self, graph: Graph, images: str) -> str:
        rows = self._rows_to_onnx(graph, self.framing.to_onnx(graph, images))
        corners, features = graph.ops("Split", 2, rows, ints(4, self._dim), axis=2)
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

    def _rows_to_onnx(self, graph: Graph, squares: str) -> str:
        shape = ints(-1, self._patches, 4 + self._dim)
        return graph.op("Reshape", self.network_to_onnx(graph, squares), shape)

    def _tiles_rows(self, photo: Pixels) -> Iterator[Floats]:
        """Those that are kept of each tile, with their boxes in the photo's pixels."""
        tiles, down, across = Tiling(self.settings.tile, TILE_CELLS).cut(photo)
        if len(tiles) == 1:
            return
        starts = np.array([(x, y) for y in down.starts for x in across.starts])
        for start, rows in zip(starts, self._rows(tiles), strict=True):
            inner = np.append(start > 0, start < starts[-1])
            cut = (inner & (np.abs(rows[:, :4] - [0, 0, 1, 1]) < CUT_OFF)).any(axis=1)
            kept = rows[np.argsort(1e3 * cut - rows[:, 4], kind="stable")[: self._kept]]
            kept[:, :4] = kept[:, :4] * ([across.length, down.length] * 2) + np.tile(start, 2)
            yield kept

    def _tiles_to_onnx(self, graph: Graph, rows: str, down: Side, across: Side) -> list[str]:
        """The boxes and features of `_tiles_rows`, from [n × tiles, patches, 4 + dim]."""
        op, width = graph.op, 4 + self._dim
        grid = op("Concat", down.tiles, across.tiles, ints(1, 1), axis=0)
        x = op("Expand", op("Reshape", across.starts, ints(1, -1, 1, 1)), grid)
        y = op("Expand", op("Reshape", down.starts, ints(-1, 1, 1, 1)), grid)
        starts = op(
            "Cast", op("Reshape", op("Concat", x, y, x, y, axis=3), ints(-1, 1, 4)), to=FLOAT
        )
        ends = op("Mul", op("ReduceMax", starts, ints(0)), far := np.array([0, 0, 1, 1], "f"))
        inner = op("Cast", op("Not", op("Equal", starts, ends)), to=FLOAT)
        shape = op(
            "Concat", ints(-1), op("Shape", starts, end=1), ints(self._patches, width), axis=0
        )
        rows = op("Reshape", rows, shape)
        gaps = op("Abs", op("Sub", op("Gather", rows, ints(0, 1, 2, 3), axis=3), far))
        near = op("Cast", op("Less", gaps, np.array([CUT_OFF], "f")), to=FLOAT)
        cut = op("Mul", op("ReduceMax", op("Mul", near, inner), ints(3)), np.array([1e3], "f"))
        merits = op("Sub", op("Gather", rows, ints(4), axis=3), cut)
        _, best = graph.ops("TopK", 2, merits, ints(self._kept), axis=2)
        rows = op("GatherElements", rows, op("Tile", best, ints(1, 1, 1, width)), axis=2)
        corners, features = graph.ops("Split", 2, rows, ints(4, self._dim), axis=3)
        sides = op("Cast", op("Concat", *[across.length, down.length] * 2, axis=0), to=FLOAT)
        boxes = op("Add", op("Mul", corners, sides), starts)
        return [
            op("Reshape", boxes, ints(0, -1, 4)),
            op("Reshape", features, ints(0, -1, self._dim)),
        ]

    @property
    def _patches(self) -> int:
        return int(self.framing.size // self._vision["patch_size"]) ** 2

    @property
    def _kept(self) -> int:
        return max(1, self._patches // TILE_SHARE)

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
