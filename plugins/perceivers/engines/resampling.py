"""Resizing a photo by products of matrices, which every runtime and GPU computes alike.

ONNX's antialiased `Resize` is refused by TensorRT, loses its antialiasing in OpenVINO, and is wrong
for uint8 on CUDA. This is the same filter, the width and then the height, each rounded to a grey
level. Places are worked out in integers, so the graph also holds in 16-bit floats.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from core import Floats, Graph
from core.types import Ints

Filter: TypeAlias = Literal["bicubic", "bilinear"]

REACH: dict[Filter, int] = {"bicubic": 2, "bilinear": 1}
"""How far a filter sees, in pixels of the photo or of the result, whichever are larger."""
FLOAT, FLOAT16 = 1, 10
"""ONNX's numbers for these types."""
BANDS = 8
"""Each band of the result reads only its own part of the photo, which saves time and memory."""


class Window(NamedTuple):
    """Which pixels of a photo become the square. Each is a value of int64, for height and width."""

    start: str
    kept: str
    """The part of the photo that is resized."""
    resized: str
    offset: str
    """Where the square begins in the resized part. Below 0, it begins with padding."""


def resample(
    graph: Graph, images: str, window: Window, size: int, filter: Filter, padding: int | None
) -> str:
    """From uint8[n, height, width, 3] to whole numbers in float32[n, 3, size, size]."""
    op = graph.op
    down, across = (Window(*(op("Gather", v, ints(axis)) for v in window)) for axis in (0, 1))
    # TensorRT can do nothing with uint8 but cast it. float16 holds it exactly, in half the memory.
    photos, parts = op("Cast", images, to=FLOAT16), []
    for start, end, weights in _bands(graph, across, size, filter):
        planes = op("Transpose", op("Slice", photos, start, end, ints(2)), perm=[0, 3, 1, 2])
        parts.append(op("MatMul", op("Cast", planes, to=FLOAT), op("Transpose", weights)))
    narrowed = _grey_levels(graph, op("Concat", *parts, axis=3))
    parts = [
        op("MatMul", weights, op("Slice", narrowed, start, end, ints(2)))
        for start, end, weights in _bands(graph, down, size, filter)
    ]
    squares = _grey_levels(graph, op("Concat", *parts, axis=2))
    if padding is None:
        return squares
    rows, columns = (_is_inside(graph, side, size) for side in (down, across))
    inside = op("And", op("Unsqueeze", rows, ints(1)), columns)
    return op("Where", inside, squares, _float(padding))


def _bands(graph: Graph, side: Window, size: int, filter: Filter) -> Iterator[tuple[str, str, str]]:
    """Along one side: where a band's pixels start and end, and float32[band, those pixels]."""
    op, (origin, kept, resized, offset) = graph.op, side
    last, twice = op("Sub", resized, ints(1)), op("Add", resized, resized)
    reach = op("Mul", op("Add", op("Div", kept, resized), ints(2)), ints(REACH[filter]))
    parts_of_a_pixel = op("Cast", twice, to=FLOAT)
    stretch = op("Div", op("Cast", kept, to=FLOAT), op("Cast", resized, to=FLOAT))
    stretch = op("Max", stretch, _float(1))

    def centres(places: Ints) -> tuple[str, str]:
        """The pixel under the middle of each place in the square, and the parts of it before."""
        inside = op("Min", op("Max", op("Add", offset, places), ints(0)), last)
        parts = op("Mul", op("Add", op("Add", inside, inside), ints(1)), kept)
        pixels = op("Div", parts, twice)
        return pixels, op("Sub", parts, op("Mul", pixels, twice))

    for places in np.array_split(np.arange(size, dtype=np.int64), min(BANDS, size)):
        start = op("Max", op("Sub", centres(places[:1])[0], reach), ints(0))
        end = op("Min", op("Add", centres(places[-1:])[0], reach), kept)
        read = op("Range", op("Squeeze", start), op("Squeeze", end), np.array(1, np.int64))
        pixels, parts = centres(places[:, None])
        shift = op("Sub", _float(0.5), op("Div", op("Cast", parts, to=FLOAT), parts_of_a_pixel))
        away = op("Abs", op("Add", op("Cast", op("Sub", read, pixels), to=FLOAT), shift))
        weights = _kernel(graph, op("Div", away, stretch), filter)
        weights = op("Div", weights, op("ReduceSum", weights, ints(1)))
        yield op("Add", origin, start), op("Add", origin, end), weights


def _kernel(graph: Graph, distance: str, filter: Filter) -> str:
    """A triangle, or Keys' cubic with a = −0.5, as in Pillow."""
    op, x = graph.op, graph.op("Min", distance, _float(REACH[filter]))
    if filter == "bilinear":
        return op("Sub", _float(1), x)

    def cubic(*coefficients: float) -> str:
        value: str | Floats = _float(coefficients[0])
        for coefficient in coefficients[1:]:
            value = op("Add", op("Mul", value, x), _float(coefficient))
        return str(value)

    return op("Where", op("Less", x, _float(1)), cubic(1.5, -2.5, 0, 1), cubic(-0.5, 2.5, -4, 2))


def _is_inside(graph: Graph, side: Window, size: int) -> str:
    places = graph.op("Add", side.offset, np.arange(size, dtype=np.int64))
    after_start = graph.op("Greater", places, ints(-1))
    return graph.op("And", after_start, graph.op("Less", places, side.resized))


def _grey_levels(graph: Graph, values: str) -> str:
    rounded = graph.op("Floor", graph.op("Add", values, _float(0.5)))
    return graph.op("Clip", rounded, _float(0), _float(255))


def _float(value: float) -> Floats:
    return np.array(value, np.float32)


def ints(*values: int) -> Ints:
    return np.array(values, np.int64)
