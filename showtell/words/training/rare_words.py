"""Telling a new kind with a photo or two from a slip, whose photos are like another word's."""

from collections.abc import Sequence

import attrs
import numpy as np

from core import unit_rows
from showtell.words.storage.records import Example, Family
from showtell.words.training.spelling import is_near

NEIGHBOURS, FEWEST_OTHERS, MOST_OTHERS = 3, 10, 500
LONELIEST = 0.1
"""A word stands apart if its photos are further from the rest than all but this share of them."""


def without_new_kinds(family: Family, examples: Sequence[Example]) -> Family:
    """`family` with only those rare words that may be slips. The rest are learned in full."""
    if not family.rare:
        return family
    usual = set(family.words) - set(family.rare)
    others = [one.features for one in examples if one.labels.get(family.name) in usual]
    if len(others) < FEWEST_OTHERS:
        return family
    unit = unit_rows(np.stack(others[:MOST_OTHERS]))
    among = np.sort(unit @ unit.T)[:, -NEIGHBOURS - 1 : -1].mean(axis=1)

    def stands_apart(word: str) -> bool:
        if any(is_near(word, other) for other in usual):
            return False
        own = np.stack([one.features for one in examples if one.labels.get(family.name) == word])
        nearest = np.sort(unit_rows(own) @ unit.T)[:, -NEIGHBOURS:]
        return bool(nearest.mean() < np.quantile(among, LONELIEST))

    return attrs.evolve(family, rare=[word for word in family.rare if not stands_apart(word)])
