"""Bringing a photo of any size to a network's square, in ONNX.

The live perceiver resizes with onnxruntime's own kernel, which is the quickest on a CPU. An export
has to run anywhere, so it computes the same sums by `resampling`. Other resizers differ by a grey
level in many pixels, which is enough to change a word.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

import attrs
import numpy as np

from core import Graph
from core.files import cache_folder, file_digest
from core.types import Pixels
from exports import open_session
from plugins.perceivers.engines.resampling import FLOAT, Filter, Window, ints, resample
from plugins.support.cache import remembered

Fit: TypeAlias = Literal["squash", "pad", "crop"]

FILTERS: dict[Filter, dict[str, object]] = {
    "bicubic": {"mode": "cubic", "cubic_coeff_a": -0.5},
    "bilinear": {"mode": "linear"},
}
UINT8 = 2
"""ONNX's number for this type."""
WHITE = 255
"""It also lies behind a transparent photo."""
LONGEST_STRIP = 8
"""Before a crop, a longer strip is cut to this many widths, so that resizing it stays small."""
LARGE = 2**26
"""A photo of more bytes is resized one colour at a time, and the memory is then given back."""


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
        """From uint8[n, height, width, 3] to whole numbers in float32[n, 3, size, size]."""
        padding = self.padding if self.fit == "pad" else None
        return resample(graph, images, self._window(graph, images), self.size, self.filter, padding)

    def start(self) -> Callable[[Pixels], Pixels]:
        """A function from one photo, uint8[height, width, 3], to uint8[3, size, size]."""
        # The graph is cached: importing onnx to build it would double the time to tag one photo.
        recipe = file_digest(Path(__file__))[:12]
        path = cache_folder("framing", "-".join(map(str, (*attrs.astuple(self), recipe))))
        session = open_session(remembered(path, lambda: self._model(self._on_a_cpu)), threads=1)
        from onnxruntime import RunOptions

        giving_back = RunOptions()
        giving_back.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

        def frame(photo: Pixels) -> Pixels:
            parts, options = (
                (np.dsplit(photo, 3), giving_back) if photo.nbytes > LARGE else ([photo], None)
            )
            squares = [session.run(None, {"images": part[None]}, options)[0][0] for part in parts]
            return np.concatenate(squares)

        return frame

    def start_as_exported(self) -> Callable[[Pixels], Pixels]:
        """As `start`, by the graph of `to_onnx`. It rounds a rare pixel the other way."""
        session = open_session(self._model(self.to_onnx), threads=1)
        return lambda photo: session.run(None, {"images": photo[None]})[0][0]

    def _model(self, framed: Callable[[Graph, str], str]) -> bytes:
        graph = Graph()
        graph.name(graph.op("Cast", framed(graph, "images"), to=UINT8), "squares")
        content: bytes = graph.model(
            {"images": (np.uint8, ["n", "height", "width", "colours"])},
            {"squares": (np.uint8, ["n", "colours", self.size, self.size])},
        ).SerializeToString()
        return content

    def _window(self, graph: Graph, images: str) -> Window:
        op, sides = graph.op, graph.op("Shape", images, start=1, end=3)
        square, corner = graph.constant(ints(self.size, self.size)), graph.constant(ints(0, 0))
        if self.fit == "pad":
            longer = op("ReduceMax", sides)
            rounded = op("Add", op("Mul", sides, square), op("Div", longer, ints(2)))
            fitted = op("Max", op("Div", rounded, longer), ints(1))
            before = _middle(graph, square, fitted, to_even=False)
            return Window(corner, sides, fitted, op("Neg", before))
        start, kept = corner, sides
        resized = graph.constant(ints(*[round(self.size / self.crop)] * 2))
        if self.fit == "crop":  # In the photo's proportions, it then just covers that square.
            shorter = op("ReduceMin", sides)
            kept = op("Min", sides, op("Mul", shorter, ints(LONGEST_STRIP)))
            start = _middle(graph, sides, kept, to_even=True)
            resized = op("Div", op("Mul", kept, resized), shorter)
        offset = _middle(graph, resized, square, to_even=not self.crop_down)
        return Window(start, kept, resized, offset)

    def _on_a_cpu(self, graph: Graph, images: str) -> str:
        op, (start, kept, resized, offset) = graph.op, self._window(graph, images)
        planes = op("Transpose", images, perm=[0, 3, 1, 2])
        if self.fit == "crop":
            planes = op("Slice", planes, start, op("Add", start, kept), ints(2, 3))
        after = op("Sub", op("Add", offset, ints(self.size)), resized)
        margins = op("Concat", ints(0, 0), op("Neg", offset), ints(0, 0), after, axis=0)
        # A negative margin crops.
        return op(
            "Pad", self._resize(graph, planes, resized), margins, np.array(self.padding, "u1")
        )

    def _resize(self, graph: Graph, planes: str, sides: str) -> str:
        """With these attributes, ONNX comes within a grey level or so of Pillow."""

        def resize(values: str, to: str) -> str:
            shape = graph.op("Concat", graph.op("Shape", planes, end=2), to, axis=0)
            options = {"antialias": 1, "exclude_outside": 1, **FILTERS[self.filter]}
            return graph.op("Resize", values, "", "", shape, **options)

        if self.filter == "bicubic":
            return resize(planes, sides)
        # Words of bilinear models were taught on two passes in float32, each rounded.
        height, width = (
            graph.op("Shape", planes, start=2, end=3),
            graph.op("Gather", sides, ints(1)),
        )
        values = graph.op("Cast", planes, to=FLOAT)
        for to in (graph.op("Concat", height, width, axis=0), sides):
            values = graph.op(
                "Floor", graph.op("Add", resize(values, to), np.array(0.5, np.float32))
            )
        return graph.op("Cast", values, to=UINT8)


def _middle(graph: Graph, sides: str, kept: str, *, to_even: bool) -> str:
    """Where the central `kept` starts. torchvision rounds halves to even, and transformers down."""
    spare, two = graph.op("Sub", sides, kept), graph.constant(ints(2))
    start = graph.op("Div", spare, two)
    if to_even:
        start = graph.op("Add", start, graph.op("Mod", graph.op("Mul", spare, start), two))
    return start
