"""Finding photos so alike that one, left among those that are learned, gives the other away."""

import numpy as np

from core.types import Floats, Ints

NEAR_COPY = 0.95
"""The cosine from which two photos are held out together."""


def near_copies(unit: Floats) -> Ints:
    """[rows] the number of each one's group, which is led by the first of its near copies."""
    near, groups = unit @ unit.T >= NEAR_COPY, np.full(len(unit), -1)
    np.fill_diagonal(near, True)
    while (free := groups < 0).any():
        groups[free & near[free.argmax()]] = groups.max() + 1
    return groups
