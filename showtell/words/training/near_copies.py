"""Finding photos so alike that one, left among those that are learned, gives the other away."""

import numpy as np

from core.types import Flags, Floats, Ints

NEAR_COPY = 0.95
"""The cosine from which two photos are held out together."""


def near_copies(unit: Floats) -> Ints:
    """[rows] the number of each one's group, which is led by the first of its near copies."""
    return grouped(unit @ unit.T >= NEAR_COPY)


def grouped(near: Flags) -> Ints:
    """The same, from [rows, rows] that say which are near copies."""
    near, groups = near | np.eye(len(near), dtype=bool), np.full(len(near), -1)
    while (free := groups < 0).any():
        groups[free & near[free.argmax()]] = groups.max() + 1
    return groups
