"""Bringing a photo of any size to a network's square, in ONNX.

The live perceiver runs this same graph. Any other resizer differs from it by a grey level here and
there, which is enough to change a word.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np

from core import Graph
from core.files import cache_folder, file_digest, write_whole
from core.types import Ints, Pixels
from exports.loader import open_session

Fit: TypeAlias = Literal["squash", "pad", "crop"]
Filter: TypeAlias = Literal["bicubic", "bilinear"]

FILTERS: dict[Filter, dict[str, object]] = {
    "bicubic": {"mode": "cubic", "cubic_coeff_a": -0.5},
    "bilinear": {"mode": "linear"},
}
PADDING = 255
"""White, which also lies behind a transparent photo."""
LONGEST_STRIP = 8
"""Before a crop, a longer strip is cut to this many widths, so that resizing it stays small."""


@attrs.frozen
class Framing:
    """`squash` stretches a photo to the square, `pad` fits it inside, and `crop` fills it."""

    size: int
    fit: Fit
    filter: Filter

    def to_onnx(self, graph: Graph, images: str) -> str:
        """From uint8[n, height, width, 3] to uint8[n, 3, size, size]."""
        planes = graph.op("Transpose", images, perm=[0, 3, 1, 2])  # CUDA resizes only NCHW.
        square = graph.constant(_ints(self.size, self.size))
        if self.fit == "squash":
            return self._resize(graph, planes, square)
        if self.fit == "pad":
            return self._pad(graph, planes, square)
        return self._crop(graph, planes, square)

    def start(self) -> Callable[[Pixels], Pixels]:
        """A function from one photo, uint8[height, width, 3], to uint8[3, size, size]."""
        session = open_session(self._remembered(), threads=1)
        return lambda photo: session.run(None, {"images": photo[None]})[0][0]

    def _remembered(self) -> bytes:
        """The graph alone. Importing onnx to build it would double the time to tag one photo."""
        recipe = file_digest(Path(__file__))[:12]
        path = cache_folder("framing", f"{self.size}-{self.fit}-{self.filter}-{recipe}")
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:32] == hashlib.sha256(stored[32:]).digest():
                return stored[32:]
        graph = Graph()
        graph.name(self.to_onnx(graph, "images"), "squares")
        content: bytes = graph.model(
            {"images": (np.uint8, ["n", "height", "width", 3])},
            {"squares": (np.uint8, ["n", 3, self.size, self.size])},
        ).SerializeToString()
        write_whole(path, hashlib.sha256(content).digest() + content)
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
        return graph.op("Pad", resized, margins, np.array(PADDING, np.uint8))

    def _crop(self, graph: Graph, planes: str, square: str) -> str:
        sides = graph.op("Shape", planes, start=2)
        shorter = graph.op("ReduceMin", sides)
        kept = graph.op("Min", sides, graph.op("Mul", shorter, _ints(LONGEST_STRIP)))
        filled = graph.op("Div", graph.op("Mul", kept, square), shorter)
        resized = self._resize(graph, _middle(graph, planes, sides, kept), filled)
        return _middle(graph, resized, filled, square)

    def _resize(self, graph: Graph, planes: str, sides: str) -> str:
        """With these attributes, ONNX comes within a grey level or so of Pillow."""
        shape = graph.op("Concat", graph.op("Shape", planes, end=2), sides, axis=0)
        return graph.op(
            "Resize", planes, "", "", shape, antialias=1, exclude_outside=1, **FILTERS[self.filter]
        )


def _middle(graph: Graph, planes: str, sides: str, kept: str) -> str:
    """The central `kept` of `sides`. Halves round to even, as in torchvision's crop."""
    spare, two = graph.op("Sub", sides, kept), graph.constant(_ints(2))
    half = graph.op("Div", spare, two)
    both_odd = graph.op("Mod", graph.op("Mul", spare, half), two)
    start = graph.op("Add", half, both_odd)
    return graph.op("Slice", planes, start, graph.op("Add", start, kept), _ints(2, 3))


def _ints(*values: int) -> Ints:
    return np.array(values, np.int64)
