"""Boxes as x0, y0, x1 and y1: their overlap, its suppression, and average precision."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from core.types import Flags, Ints

__all__ = [
    "MOST_BOXES",
    "SAME_OBJECT",
    "average_precision",
    "inside",
    "match_boxes",
    "overlaps",
    "suppress_overlaps",
]

Array: TypeAlias = NDArray[Any]

SAME_OBJECT = 0.5
"""The intersection over union from which two boxes are of one object."""
MOST_BOXES = 100
"""That COCO judges, of one word in one photo."""
RECALLS = np.linspace(0, 1, 101)


def overlaps(boxes: Array, others: Array) -> Array:
    """[boxes, others] intersection over union."""
    shared = _intersections(boxes, others)
    return np.asarray(shared / np.maximum(_areas(boxes)[:, None] + _areas(others) - shared, 1e-9))


def inside(boxes: Array, others: Array) -> Flags:
    """[boxes] whether half of each lies in one of `others`."""
    halves = np.maximum(_areas(boxes)[:, None], 1e-9) / 2
    return np.asarray((_intersections(boxes, others) >= halves).any(axis=1))


def suppress_overlaps(boxes: Array, scores: Array, least: float = -np.inf) -> Ints:
    """Non-maximum suppression: of the boxes that score above `least`, those kept, best first."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > least)]
    clashes, kept = overlaps(boxes[order], boxes[order]) > SAME_OBJECT, np.ones(len(order), bool)
    for at in range(len(order)):
        if kept[at]:
            kept[at + 1 :] &= ~clashes[at, at + 1 :]
    return order[kept]


def match_boxes(found: Array, true: Array) -> Flags:
    """[found] which are hits. They come best first, and each takes the nearest true box left."""
    hits, near = np.zeros(len(found), bool), overlaps(found, true)
    for at in np.flatnonzero((near >= SAME_OBJECT).any(axis=1)):
        if near[at, taken := near[at].argmax()] >= SAME_OBJECT:
            hits[at], near[:, taken] = True, 0
    return hits


def average_precision(scores: Sequence[float] | Array, hits: Flags, objects: int) -> float:
    """COCO's: the mean, over 101 recalls, of the best precision at that recall or above."""
    found = np.cumsum(hits[np.argsort(-np.asarray(scores), kind="stable")])
    precisions = np.append(found / np.arange(1, len(found) + 1), 0)
    best = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(best[np.searchsorted(found / objects, RECALLS)].mean())


def _intersections(boxes: Array, others: Array) -> Array:
    starts = np.maximum(boxes[:, None, :2], others[:, :2])
    ends = np.minimum(boxes[:, None, 2:], others[:, 2:])
    return np.asarray((ends - starts).clip(0).prod(axis=2))


def _areas(boxes: Array) -> Array:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).clip(0).prod(axis=1))
