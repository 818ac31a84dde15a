"""Cutting a large photo into overlapping tiles, so that a small thing is not shrunk away.

Along each side, the photo is a row of equal cells. A tile is `cells` of them, and shares a margin
with each neighbour. Every cell belongs to the one tile in which it is furthest from an edge.
"""

from typing import NamedTuple

import attrs
import numpy as np

from core import Graph
from core.types import Ints, Pixels
from plugins.perceivers.engines.resampling import ints

MOST_TILES = 12
"""Along a side. Those of a still larger photo grow instead."""
TILE_VALIDATOR = attrs.validators.optional(attrs.validators.ge(64))


class Cuts(NamedTuple):
    """Along one side of a photo."""

    starts: Ints
    length: int
    """Of each tile, in pixels."""
    owners: Ints
    """[cells of the photo] each one's place among all the tiles' cells, laid end to end."""


class Side(NamedTuple):
    """`Cuts` as values of a graph."""

    tiles: str
    starts: str
    length: str
    owners: str
    pixels: str
    """[tiles, length]"""


@attrs.frozen
class Tiling:
    longest: int | None
    """The most pixels along a tile. A side of up to 1.5 times that is not cut, nor any if None."""
    cells: int

    @property
    def margin(self) -> int:
        return self.cells // 12

    @property
    def stride(self) -> int:
        return self.cells - 2 * self.margin

    def cuts(self, side: int) -> Cuts:
        count = 1
        if self.longest and 2 * side > 3 * self.longest:
            spare = side * self.cells - 2 * self.margin * self.longest
            count = min(-(-spare // (self.stride * self.longest)), MOST_TILES)
        total = count * self.stride + 2 * self.margin
        cells = np.arange(total)
        tiles = np.minimum(np.maximum(cells - self.margin, 0) // self.stride, count - 1)
        starts = np.arange(count) * self.stride * side // total
        return Cuts(starts, side - int(starts[-1]), cells + tiles * 2 * self.margin)

    def cut(self, photo: Pixels) -> tuple[list[Pixels], Cuts, Cuts]:
        """The tiles, row by row, and the cuts down and across."""
        down, across = map(self.cuts, photo.shape[:2])
        tiles = [
            np.ascontiguousarray(photo[y : y + down.length, x : x + across.length])
            for y in down.starts
            for x in across.starts
        ]
        return tiles, down, across

    def to_onnx(self, graph: Graph, images: str) -> tuple[str, Side, Side]:
        """From uint8[n, height, width, 3] to [n × tiles, height, width, 3], as `cut` does."""
        down, across = (self._side(graph, images, axis) for axis in (1, 2))
        rows = graph.op("Gather", images, down.pixels, axis=1)
        tiles = graph.op("Gather", rows, across.pixels, axis=3)
        tiles = graph.op("Transpose", tiles, perm=[0, 1, 3, 2, 4, 5])
        shape = graph.op("Concat", ints(-1), graph.op("Shape", tiles, start=3), axis=0)
        return graph.op("Reshape", tiles, shape), down, across

    def _side(self, graph: Graph, images: str, axis: int) -> Side:
        op, side = graph.op, graph.op("Shape", images, start=axis, end=axis + 1)

        def below(end: str) -> str:
            return op("Range", np.array(0), op("Squeeze", end), np.array(1))

        count, stride, margins = graph.constant(ints(1)), ints(self.stride), ints(2 * self.margin)
        if self.longest:
            spare = op("Sub", op("Mul", side, ints(self.cells)), margins * self.longest + 1)
            more = op("Min", op("Div", spare, stride * self.longest), ints(MOST_TILES - 1))
            is_long = op("Greater", op("Mul", side, ints(2)), ints(3 * self.longest))
            count = op("Where", is_long, op("Add", more, count), count)
        total = op("Add", op("Mul", count, stride), margins)
        inner = op("Max", op("Sub", cells := below(total), ints(self.margin)), ints(0))
        tiles = op("Min", op("Div", inner, stride), op("Sub", count, ints(1)))
        starts = op("Div", op("Mul", below(count), op("Mul", stride, side)), total)
        length = op("Sub", side, op("Gather", starts, ints(-1)))
        pixels = op("Add", op("Unsqueeze", starts, ints(1)), below(length))
        return Side(count, starts, length, op("Add", cells, op("Mul", tiles, margins)), pixels)
