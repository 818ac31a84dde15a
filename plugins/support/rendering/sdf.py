"""Solids as signed distance fields (negative inside), and the ways to combine them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plugins.support.rendering.requests import Triple

Floats = NDArray[np.floating]
# x, y and z broadcast against each other, so a grid costs three short axes until they meet.
Points = tuple[Floats, Floats, Floats]
Field = Callable[[Points], Floats]


def length(*parts: Floats) -> Floats:
    total = parts[0] ** 2
    for part in parts[1:]:
        total = total + part**2
    return np.sqrt(total)


def ball(p: Points, centre: Triple, radius: float) -> Floats:
    return length(*(axis - at for axis, at in zip(p, centre, strict=True))) - radius


def ellipsoid(p: Points, centre: Triple, radii: Triple) -> Floats:
    """Zero exactly on the surface; elsewhere it understates the distance."""
    scaled = ((axis - at) / radius for axis, at, radius in zip(p, centre, radii, strict=True))
    return (length(*scaled) - 1) * min(radii)


def limb(p: Points, joints: Sequence[tuple[Triple, float]]) -> Floats:
    """A tube with round ends through `joints`, each a point and the radius there."""
    segments = []
    for (start, start_radius), (end, end_radius) in pairwise(joints):
        x, y, z = (axis - at for axis, at in zip(p, start, strict=True))
        dx, dy, dz = (b - a for a, b in zip(start, end, strict=True))
        along = np.clip((x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz), 0, 1)
        radius = start_radius + along * (end_radius - start_radius)
        segments.append(length(x - along * dx, y - along * dy, z - along * dz) - radius)
    return join(0.002, *segments)


def join(fillet: float, *solids: Floats) -> Floats:
    """The union, with its creases filled over a width of `fillet`."""
    result = solids[0]
    for solid in solids[1:]:
        overlap = np.maximum(fillet - np.abs(result - solid), 0)
        result = np.minimum(result, solid) - overlap**2 / (4 * fillet)
    return result


def meet(bevel: float, *solids: Floats) -> Floats:
    """The intersection, with its edges rounded over a width of `bevel`."""
    return -join(bevel, *(-solid for solid in solids))


def carve(bevel: float, solid: Floats, *holes: Floats) -> Floats:
    return meet(bevel, solid, *(-hole for hole in holes))
