"""What the tasks on a user's own photos and boxes share: reading them, and tabling their labels."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core import NO, UNLABELLED, YES, ShowtellError
from showtell_lib.sources import NONE, Photo, Source, read_source

FIXED_SPLIT = ("train.csv", "test.csv")


def read_sides(data: Path, family: str | None = None) -> list[Source]:
    """The data, or the two sides of its fixed split."""
    sides = [data / name for name in FIXED_SPLIT]
    paths = sides if all(side.is_file() for side in sides) else [data]
    return [read_source(path, family) for path in paths]


def draws_from(listing: object) -> dict[str, str]:
    """Provenance that is the same for every seed, so that a report averages their draws."""
    return {"draws_from": hashlib.sha256(repr(listing).encode()).hexdigest()[:16]}


def families_of(rows: Sequence[Photo], names: Sequence[str]) -> dict[str, list[str]]:
    """The words that `rows` have, in each of these families that has any."""
    shown = {name: {row.labels.get(name, NONE) for row in rows} - {NONE} for name in names}
    homes = Counter(word for words in shown.values() for word in sorted(words))
    if repeated := [word for word, count in homes.items() if count > 1]:
        raise ShowtellError(f"{repeated[0]!r} is a word of two families. Rename it in one.")
    return {name: sorted(words) for name, words in shown.items() if words}


def labels_of(rows: Sequence[Photo], families: Mapping[str, Sequence[str]]) -> NDArray[np.int8]:
    """[rows, words]"""

    def label(row: Photo, family: str, word: str) -> int:
        if family not in row.labels:
            return UNLABELLED
        return YES if row.labels[family] == word else NO

    columns = [(family, word) for family, members in families.items() for word in members]
    return np.array([[label(row, *column) for column in columns] for row in rows], np.int8)
