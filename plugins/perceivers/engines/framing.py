"""Bringing a photo of any size to a network's square, in ONNX.

The live perceiver runs this same graph. Any other resizer differs from it by a grey level here and
there, which is enough to change a word.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np

from core import Graph
from core.files import cache_folder, file_digest
from core.types import Ints, Pixels
from exports import open_session
from plugins.support.cache import remembered

Fit: TypeAlias = Literal["squash", "pad", "crop"]
Filter: TypeAlias = Literal["bicubic", "bilinear"]

FILTERS: dict[Filter, dict[str, object]] = {
    "bicubic": {"mode": "cubic", "cubic_coeff_a": -0.5},
    "bilinear": {"mode": "linear"},
}
FLOAT, UINT8 = 1, 2
"""ONNX's numbers for these types."""
WHITE = 255
"""It also lies behind a transparent photo."""
LONGEST_STRIP = 8
"""Before a crop, a longer strip is cut to this many widths, so that resizing it stays small."""


@attrs.frozen
class Framing:
    """`squash` stretches a photo to the square, `pad` fits it inside, and `crop` fills it."""

    size: int
    fit: Fit
    filter: Filter
    crop: float = 1.0
    """The share of the resized photo that `squash` and `crop` keep, about its middle."""
    crop_down: bool = False
    padding: int = WHITE
    """The grey level that `pad` fills with."""

    def to_onnx(self, graph: Graph, images: str) -> str:
        """From uint8[n, height, width, 3] to uint8[n, 3, size, size]."""
        planes = graph.op("Transpose", images, perm=[0, 3, 1, 2])  # CUDA resizes only NCHW.
        square = graph.constant(_ints(self.size, self.size))
        if self.fit == "pad":
            return self._pad(graph, planes, square)
        if self.fit == "squash" and self.crop == 1:
            return self._resize(graph, planes, square)
        sides = graph.constant(_ints(*[round(self.size / self.crop)] * 2))
        if self.fit == "crop":
            planes, sides = _covering(graph, planes, sides)
        resized = self._resize(graph, planes, sides)
        return _middle(graph, resized, sides, square, to_even=not self.crop_down)

    def start(self) -> Callable[[Pixels], Pixels]:
        """A function from one photo, uint8[height, width, 3], to uint8[3, size, size]."""
        # The graph is cached: importing onnx to build it would double the time to tag one photo.
        recipe = file_digest(Path(__file__))[:12]
        path = cache_folder("framing", "-".join(map(str, (*attrs.astuple(self), recipe))))
        session = open_session(remembered(path, self._model), threads=1)
        return lambda photo: session.run(None, {"images": photo[None]})[0][0]

    def _model(self) -> bytes:
        graph = Graph()
        graph.name(self.to_onnx(graph, "images"), "squares")
        content: bytes = graph.model(
            {"images": (np.uint8, ["n", "height", "width", 3])},
            {"squares": (np.uint8, ["n", 3, self.size, self.size])},
        ).SerializeToString()
        return content

    def _pad(self, graph: Graph, planes: str, square: str) -> str:
        sides = graph.op("Shape", planes, start=2)
        longer = graph.op("ReduceMax", sides)
        rounded = graph.op("Add", graph.op("Mul", sides, square), graph.op("Div", longer, _ints(2)))
        fitted = graph.op("Max", graph.op("Div", rounded, longer), _ints(1))
        spare = graph.op("Sub", square, fitted)
        before = graph.op("Div", spare, _ints(2))
        after = graph.op("Sub", spare, before)
        margins = graph.op("Concat", _ints(0, 0), before, _ints(0, 0), after, axis=0)
        resized = self._resize(graph, planes, fitted)
        return graph.op("Pad", resized, margins, np.array(self.padding, np.uint8))

    def _resize(self, graph: Graph, planes: str, sides: str) -> str:
        """With these attributes, ONNX comes within a grey level or so of Pillow."""

        def resize(values: str, to: str) -> str:
            shape = graph.op("Concat", graph.op("Shape", planes, end=2), to, axis=0)
            options = {"antialias": 1, "exclude_outside": 1, **FILTERS[self.filter]}
            return graph.op("Resize", values, "", "", shape, **options)

        if self.filter == "bicubic":
            return resize(planes, sides)
        # onnxruntime's CUDA kernel for bilinear uint8 sizes its first pass wrongly. So these are
        # the same two passes in float32, the width and then the height, each rounded.
        height, width = (
            graph.op("Shape", planes, start=2, end=3),
            graph.op("Gather", sides, _ints(1)),
        )
        values = graph.op("Cast", planes, to=FLOAT)
        for to in (graph.op("Concat", height, width, axis=0), sides):
            values = graph.op(
                "Floor", graph.op("Add", resize(values, to), np.array(0.5, np.float32))
            )
        return graph.op("Cast", values, to=UINT8)


def _covering(graph: Graph, planes: str, square: str) -> tuple[str, str]:
    """The photo, and the sides in its proportions that just cover `square`."""
    sides = graph.op("Shape", planes, start=2)
    shorter = graph.op("ReduceMin", sides)
    kept = graph.op("Min", sides, graph.op("Mul", shorter, _ints(LONGEST_STRIP)))
    filled = graph.op("Div", graph.op("Mul", kept, square), shorter)
    return _middle(graph, planes, sides, kept, to_even=True), filled


def _middle(graph: Graph, planes: str, sides: str, kept: str, *, to_even: bool) -> str:
    """The central `kept` of `sides`. torchvision rounds halves to even, and transformers down."""
    spare, two = graph.op("Sub", sides, kept), graph.constant(_ints(2))
    start = graph.op("Div", spare, two)
    if to_even:
        start = graph.op("Add", start, graph.op("Mod", graph.op("Mul", spare, start), two))
    return graph.op("Slice", planes, start, graph.op("Add", start, kept), _ints(2, 3))


def _ints(*values: int) -> Ints:
    return np.array(values, np.int64)
