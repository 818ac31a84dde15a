"""Whether two small pictures are one photo: lay one over the other, and compare their detail.

The fit is Lucas and Kanade's (1981), from coarse to fine, of a shift and a stretch along each axis.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.types import Flags, Floats, Pixels

SIDE = 48
LEVELS = ((12, 5, 0.8), (24, 3, 0.9))
"""Each one's side, its steps, and the correlation below which a pair is given up after them."""
FURTHEST = 0.2
"""How far an edge may move, as a share of the side."""
DETAIL, WORST_PART, TINT = 0.97, 0.15, 12
"""A copy's least correlation of detail, the most that may differ in any part as a share of its
detail, and the most that a part's colour may differ, in grey levels."""
NOISE = 16
"""A variance, in grey levels, that counts as no detail."""


def same_photo(first: Pixels, second: Pixels) -> Flags:
    """[pairs], from two of uint8[pairs, 3, SIDE, SIDE]."""
    same, left = np.zeros(len(first), bool), np.arange(len(first))
    warps = np.zeros((len(first), 2, 2), np.float32)  # [pairs, axis, (shift, stretch)]
    greys = [one.mean(axis=1, keepdims=True, dtype=np.float32) for one in (first, second)]
    for side, steps, least in LEVELS:
        fixed, moving = (_blurred(one[left], side, 0.7) for one in greys)
        for _ in range(steps):
            moved, inside = _warped(moving, warps)
            warps = (warps + _step(fixed, moved, inside)).clip(-2 * FURTHEST, 2 * FURTHEST)
        kept = _correlation(fixed, *_warped(moving, warps)) >= least
        kept &= (abs(warps) @ [1, 0.5]).max(axis=1) <= FURTHEST
        left, warps = left[kept], warps[kept]
    fixed, (moved, inside) = first[left].astype("f"), _warped(second[left].astype("f"), warps)
    fine, coarse = (
        [_blurred(one * inside, SIDE, width) for one in (fixed, moved)] for width in (0.7, 2)
    )
    inner = _blurred(inside, SIDE, 2) > 0.95  # The rim of the overlap is an edge in both.
    one, other = fine[0] - coarse[0], fine[1] - coarse[1]
    differing, detail = (
        _blurred((inner * squares).mean(axis=1), 12, 0.5)
        for squares in ((one - other) ** 2, one**2 + other**2)
    )
    tints = np.ptp(_blurred(coarse[0] - coarse[1], 8, 0.5), axis=1)
    alike = (differing <= WORST_PART * (detail + NOISE)).all((1, 2)) & (tints <= TINT).all((1, 2))
    same[left] = alike & (_correlation(one, other, inner) >= DETAIL)
    return same


def _blurred(pictures: Floats, side: int, width: float) -> Floats:
    """At another `side`, through a Gaussian of `width` of the new pixels."""
    old = (np.arange(pictures.shape[-1]) + 0.5) * side / pictures.shape[-1]
    weights = np.exp(-0.5 * ((np.arange(side)[:, None] + 0.5 - old) / width) ** 2).round(6)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return np.asarray(weights @ pictures @ weights.T)


def _warped(pictures: Floats, warps: Floats) -> tuple[Floats, Floats]:
    """The pictures, and 1 where a pixel came from inside them."""
    grid = np.arange(side := pictures.shape[-1], dtype=np.float32)
    places = grid + warps[..., :1] * side + warps[..., 1:] * (grid - (side - 1) / 2)
    weights = np.maximum(1 - abs(places.clip(0, side - 1)[..., None] - grid), 0)
    inside = ((places > -0.5) & (places < side - 0.5)).astype(np.float32)
    moved = weights[:, :1] @ pictures @ weights[:, 1:].swapaxes(2, 3)
    return moved, inside[:, :1, :, None] * inside[:, 1:, None, :]


def _step(fixed: Floats, moved: Floats, inside: Floats) -> Floats:
    grid = np.arange(side := fixed.shape[-1], dtype=np.float32) - (side - 1) / 2
    down, across = (inside * one for one in np.gradient((fixed + moved) / 2, axis=(2, 3)))
    slopes = np.stack([down * side, down * grid[:, None], across * side, across * grid], axis=1)
    slopes = slopes.reshape(-1, 4, side**2)
    normal = (slopes @ slopes.swapaxes(1, 2)).astype(float) + side**2 * np.eye(4)
    step = np.linalg.solve(normal, slopes @ (fixed - moved).reshape(-1, side**2, 1))
    return step.reshape(-1, 2, 2).astype(np.float32)


def _correlation(one: Floats, other: Floats, inside: NDArray[Any]) -> Floats:
    def total(values: Floats) -> Floats:
        return np.asarray((values * inside).sum(axis=(1, 2, 3), keepdims=True))

    area = total(np.ones_like(one)).clip(1)
    one, other = one - total(one) / area, other - total(other) / area
    return np.ravel(total(one * other) / np.sqrt(total(one**2) * total(other**2) + 1))
