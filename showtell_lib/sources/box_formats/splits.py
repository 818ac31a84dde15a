"""Keeping to a data set's training set, so that `check` has photos that were never taught."""

import re
from collections.abc import Mapping
from typing import TypeVar

from showtell_lib.sources.labels import listed
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.special_values import SPLITS, TRAINING

T = TypeVar("T")


def splits_in(name: str) -> set[str]:
    """Those that a name such as `val2017` or `obj_train_data` holds."""
    return set(re.split(r"[^a-z]+", name.lower())) & SPLITS


def training_set(names: Mapping[T, str], reading: Reading) -> list[T]:
    """Those that their names do not set aside, if the names part them into splits."""
    splits = {key: splits_in(name) for key, name in names.items()}
    shared = set.intersection(*splits.values()) if splits else set()
    splits = {key: own - shared for key, own in splits.items()}
    aside = {key: own - TRAINING for key, own in splits.items() if own - TRAINING}
    shown = listed(sorted(set().union(*aside.values())))
    if aside and len(aside) == len(names):
        raise reading.error(0, f"it holds a data set's splits ({shown}). Name one.")
    if not aside or not any(own & TRAINING for own in splits.values()):
        return list(names)
    reading.notes.append(f"Read the training set, and not {shown}.")
    return [key for key in names if key not in aside]
