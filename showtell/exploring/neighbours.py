"""A library's features in little memory, and each photo's nearest others in about linear time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from core import unit_rows
from core.types import Floats, Ints
from showtell_lib.features.percepts import Percept, stacked
from showtell_lib.features.photos import PhotoRef

ROWS_AT_ONCE = 1024
CELL, CELLS_SEARCHED = 500, 3
"""A large library is cut into cells of about so many photos, and each is put in its nearest few."""


def gathered(percepts: Iterable[Percept]) -> tuple[list[PhotoRef], Floats]:
    """The photos, and their features at unit length in float16."""
    photos, parts = [], []
    for some in chunked(percepts, ROWS_AT_ONCE):
        photos += [one.photo for one in some]
        parts.append(unit_rows(stacked(some)).astype(np.float16))
    return photos, np.concatenate(parts or [np.empty((0, 1), "f")])


def sample(rows: Floats, most: int) -> Floats:
    return rows[np.random.default_rng(0).permutation(len(rows))[:most]].astype(np.float32)


def projected(rows: Floats, mean: Floats, axes: Floats) -> Floats:

    return np.concatenate([unit_rows((part - mean) @ axes) for part in in_parts(rows)])


def nearest(unit: Floats, among: Floats, count: int) -> Ints:
    """[rows, count] the places in `among` of the highest cosines, in no order."""
    parts = np.array_split(unit, -(-len(unit) * len(among) // 2**22))
    count = min(count, len(among))
    return np.concatenate(
        [np.argpartition(-p @ among.T, count - 1)[:, :count].copy() for p in parts]
    )


def near_pairs(unit: Floats, count: int) -> Ints:
    """[pairs, 2] each row with its `count` nearest in each of its cells. The lower row is first."""
    cells = np.zeros((len(unit), 1), np.int64)
    if (number := len(unit) // CELL) > CELLS_SEARCHED**2:
        cells = nearest(unit, sample(unit, number), CELLS_SEARCHED)
    order = np.argsort(cells, axis=None, kind="stable")
    starts = np.flatnonzero(np.diff(cells.ravel()[order])) + 1
    pairs = []
    for rows in np.split(order // cells.shape[1], starts):
        others = rows[nearest(unit[rows], unit[rows], count + 1)]
        pairs.append(np.stack(np.broadcast_arrays(rows[:, None], others), -1).reshape(-1, 2))
    found = np.unique(np.sort(np.concatenate(pairs)), axis=0)
    return np.asarray(found[found[:, 0] < found[:, 1]])


def cosines(unit: Floats, pairs: Ints) -> Floats:
    ends = (unit[some].astype("f") for some in in_parts(pairs))
    return np.concatenate([np.einsum("ij,ij->i", one[:, 0], one[:, 1]) for one in ends])


def in_parts(rows: NDArray[Any], most: int = ROWS_AT_ONCE) -> list[NDArray[Any]]:
    """At least one, which may be empty."""
    return np.split(rows, range(most, len(rows), most))
