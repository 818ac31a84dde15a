"""Summaries of a photo's patches: far fewer rows, in no order of place."""

import numpy as np

from core import Floats, unit_rows

ROWS_AT_ONCE = 1024
SHARE, FEWEST_ROWS, MOST_ROWS = 8, 72, 256
"""A summary has one row for so many patches, within these bounds."""


def summarise(patches: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """The means of about `count` groups of like patches, and one patch of each, at unit length.

    Each of those patches is the furthest from the ones before it, so a rare one is a group of its
    own (Gonzalez, 1985).
    """
    count = count or int(np.clip(len(patches) // SHARE, FEWEST_ROWS, MOST_ROWS))
    unit = unit_rows(patches)
    if len(unit) > ROWS_AT_ONCE:  # Like patches go into one part, so that the parts differ.
        sample = unit[:: len(unit) // ROWS_AT_ONCE] - unit.mean(axis=0)
        unit = unit[(unit @ np.linalg.eigh(sample.T @ sample)[1][:, -1]).argsort()]
    parts = np.array_split(unit, -(-len(unit) // ROWS_AT_ONCE))
    means, samples = [], []
    for part in parts:
        cosines = part @ part.T
        chosen = [int(cosines.mean(axis=1).argmin())]
        nearest = cosines[chosen[0]]
        while len(chosen) < min(count // len(parts), len(part)):
            chosen.append(int(nearest.argmin()))
            nearest = np.maximum(nearest, cosines[chosen[-1]])
        members = cosines[chosen].argmax(axis=0) == np.arange(len(chosen))[:, None]
        means.append(unit_rows(members[members.any(axis=1)].astype(np.float32) @ part))
        samples.append(part[chosen])
    first, second = (rows[rows[:, 0].argsort()] for rows in map(np.vstack, (means, samples)))
    return first, second
