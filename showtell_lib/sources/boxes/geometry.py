"""The upright box around a shape. Angles are in degrees, clockwise as the photo is shown."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from showtell_lib.sources.labels import Box
from showtell_lib.sources.options import BoxFormat


def floats(*values: Any) -> list[float]:
    """Tools write numbers as text, and in some regions with a decimal comma."""
    return [float(v.replace(",", ".") if isinstance(v, str) else v) for v in values]


def corners(numbers: Sequence[Any], form: BoxFormat) -> Box:
    x, y, a, b = floats(*numbers)
    if form == "cxcywh":
        return x - a / 2, y - b / 2, x + a / 2, y + b / 2
    return (x, y, x + a, y + b) if form == "xywh" else (x, y, a, b)


def around(points: Iterable[Sequence[Any]]) -> Box:
    xs, ys = zip(*(floats(*point) for point in points), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def ordered(box: Box) -> Box:
    """A box may be drawn from any of its corners."""
    x0, y0, x1, y1 = box
    (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
    return x0, y0, x1, y1


def turned(box: Box, degrees: Any, pivot: Sequence[float] | None = None) -> Box:
    """Around a rectangle that is turned about `pivot`, by default its centre."""
    if not (angle := math.radians(*floats(degrees or 0))):
        return box
    x0, y0, x1, y1 = box
    cx, cy = pivot or ((x0 + x1) / 2, (y0 + y1) / 2)
    cos, sin = math.cos(angle), math.sin(angle)
    arms = ((x - cx, y - cy) for x in (x0, x1) for y in (y0, y1))
    return around((cx + x * cos - y * sin, cy + x * sin + y * cos) for x, y in arms)


def ellipse(centre_and_radii: Sequence[Any], degrees: Any = 0) -> Box:
    x, y, a, b, degrees = floats(*centre_and_radii, degrees or 0)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across, down = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    return x - across, y - down, x + across, y + down
