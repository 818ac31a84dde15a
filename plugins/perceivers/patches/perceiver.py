"""`patches`: features for each cell of a grid over the photo, in which a small flaw is not lost.

As in AnomalyDINO (Damm et al., 2025), they are DINOv2's. They are the mean of three late layers,
and not the last alone, which keeps more of a surface's texture.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
from more_itertools import constrained_batches

from core import Floats, Graph, Regions, UsageError, read_image
from core.types import Object, Space
from plugins.perceivers.base.image import Checkpoint
from plugins.perceivers.engines.resampling import ints
from plugins.perceivers.engines.tiling import TILE_VALIDATOR, Tiling
from plugins.perceivers.hf.perceiver import Hf, HfSettings
from plugins.support.hub import loading

if TYPE_CHECKING:
    import torch

DEPTHS = (2 / 3, 5 / 6, 1)
TILE: int | None = 768
TILES_AT_ONCE = 16


@attrs.frozen(kw_only=True)
class PatchesSettings(HfSettings):
    size: int = attrs.field(
        default=336, validator=[attrs.validators.ge(28), attrs.validators.le(2048)]
    )
    """The side of the square that the network sees."""
    fit: Literal["squash"] = "squash"
    """A flaw may be at the very edge, so all of the photo is seen."""
    tile: int | None = attrs.field(default=TILE, validator=TILE_VALIDATOR)
    """A side of over 1.5 times so many pixels is cut into tiles of at most that. None cuts none."""


class Patches(Hf):
    settings: PatchesSettings

    def describe(self) -> Checkpoint:
        if "text_config" in self.config or not {"patch_size", "hidden_size"} <= self.config.keys():
            raise UsageError(
                f"{self.settings.model} is not a plain vision transformer, so it gives no grid of "
                "patches. Choose one that is, such as facebook/dinov2-base."
            )
        own = super().describe()
        layers = f"patches of layers {','.join(map(str, self._layers))}"
        return attrs.evolve(own, identity={**own.identity, "features": layers}, crop=1.0)

    @property
    def space(self) -> Space:
        return {**super().space, "tile": self.settings.tile or 0}

    def load_network(self) -> "torch.nn.Module":
        with loading(self.settings.model):
            from plugins.perceivers.patches.tower import PatchTower

            return PatchTower(
                self.folder,
                resized=self.framing.size != self.checkpoint.size,
                bgr=self._facts["bgr"],
                layers=self._layers,
                patches=self._tiling.cells**2,
            )

    def perceive_regions(self, objects: Sequence[Object]) -> list[Regions]:
        found, side, dim = [], self._tiling.cells, self.config["hidden_size"]
        photos = (self._tiling.cut(read_image(thing)) for thing in objects)  # type: ignore[arg-type]
        for group in constrained_batches(photos, TILES_AT_ONCE, None, lambda p: len(p[0]), False):
            rows = super().perceive([tile for tiles, *_ in group for tile in tiles])
            for tiles, down, across in group:
                own, rows = np.split(rows, [len(tiles)])
                cells = own.reshape(len(down.starts), -1, side, side, dim).swapaxes(1, 2)
                cells = cells.reshape(len(down.starts) * side, -1, dim)
                size = [int(one.starts[-1]) + one.length for one in (across, down)]
                found.append(Regions.of_grid(cells[np.ix_(down.owners, across.owners)], *size))
        return found

    def grid_to_onnx(self, graph: Graph, images: str) -> str:
        op, side, dim = graph.op, self._tiling.cells, self.config["hidden_size"]
        tiles, down, across = self._tiling.to_onnx(graph, images)
        shape = op("Concat", ints(-1), down.tiles, across.tiles, ints(side, side, dim), axis=0)
        cells = op("Reshape", super().to_onnx(graph, tiles), shape)
        height, width = (op("Mul", one.tiles, ints(side)) for one in (down, across))
        cells = op("Transpose", cells, perm=[0, 1, 3, 2, 4, 5])
        cells = op("Reshape", cells, op("Concat", ints(-1), height, width, ints(dim), axis=0))
        return op("Gather", op("Gather", cells, down.owners, axis=1), across.owners, axis=2)

    def perceive(self, objects: Sequence[Object]) -> Floats:
        """A whole photo's features are the mean of its patches'."""
        means = [one.features.mean(axis=0) for one in self.perceive_regions(objects)]
        return np.array(means) if means else np.empty((0, 0), np.float32)

    def to_onnx(self, graph: Graph, images: str) -> str:
        return graph.op("ReduceMean", self.grid_to_onnx(graph, images), ints(1, 2), keepdims=0)

    @cached_property
    def _tiling(self) -> Tiling:
        return Tiling(self.settings.tile, self.framing.size // self.config["patch_size"])

    @property
    def _layers(self) -> list[int]:
        return sorted({max(1, round(at * self.config["num_hidden_layers"])) for at in DEPTHS})
