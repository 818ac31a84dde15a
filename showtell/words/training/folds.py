"""Dealing a family's photos into folds, so that none is judged by having learned its near copy."""

import numpy as np

from core.prompts import unit_rows
from core.types import Flags, Floats, Ints
from showtell.words.storage.records import FEWEST_PHOTOS
from showtell.words.training.near_copies import grouped

ALIKE, ALIKE_CENTRED = 0.9, 0.75
"""A slightly cropped copy may have a cosine as low as the first, but any two solar cells have more.
So near copies must also have the second, once what all the family's photos share is taken away."""
DEVIATIONS, ALL_BUT_EQUAL = 4, 0.9999
"""Among d features, chance cosines have a deviation of 1 / sqrt(d), so few need a higher one."""


def copy_groups(features: Floats, truth: Ints, learned: Flags) -> Ints:
    """[photos] for each, the row of the first of its near copies that have its label.

    Only likeness to the rows that are `learned` matters, which bounds the cost.
    """
    groups = np.arange(len(truth))
    if not len(truth):
        return groups
    unit = unit_rows(features)
    centred = unit_rows(unit - unit.mean(axis=0))
    least = np.clip(DEVIATIONS / np.sqrt(unit.shape[1]), ALIKE_CENTRED, ALL_BUT_EQUAL)
    for label in np.unique(truth):
        rows = np.flatnonzero(truth == label)
        sample = rows[learned[rows]]
        near = unit[rows] @ unit[sample].T >= ALIKE
        near &= centred[rows] @ centred[sample].T >= least
        numbers = grouped(near[learned[rows]])
        leaders = sample[np.unique(numbers, return_index=True)[1]][numbers]
        groups[rows] = np.where(near.any(axis=1), leaders[near.argmax(axis=1)], rows)
        groups[sample] = leaders
    return groups


def deal(groups: Ints, truth: Ints, most: int) -> Ints:
    """[photos] each one's fold, from 0. Groups are dealt out whole, word by word.

    A word with too few groups is dealt photo by photo, or a fold would have little to learn it
    from. Its quality is then not reported.
    """
    rows = np.arange(len(truth))
    enough = np.bincount(truth, groups == rows)[truth] >= FEWEST_PHOTOS
    leaders, members = np.unique(np.where(enough, groups, rows), return_inverse=True)
    places = np.argsort(np.argsort(truth[leaders], kind="stable"))
    return np.asarray(places[members] % most)
