"""`table`: a row's cells as features, by the hashing trick (Weinberger et al., 2009).

It needs no schema, so a row's features depend on that row alone. A text cell is one token. A
number is its exact value, its bin at several widths and its magnitude, so that a linear learner can
tell "equal to 40" as well as "greater than 40".
"""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Real

import attrs
import numpy as np

from core import Floats, Perceiver, PerceiverSpec, UnreadableObject
from core.types import Object, Space

TABLE = PerceiverSpec(
    name="table",
    summary="a table row's cells, hashed into features with no model",
    target="plugins.perceivers.table:Table",
    takes="table",
)

BINS = (1, 2, 4, 8)
"""Bins for each unit of asinh(number), which grows like its logarithm."""

SLOTS = 2
"""A token is added in several places, so that one collision doesn't hide it."""


@attrs.frozen
class TableSettings:
    dim: int = attrs.field(
        default=512, validator=[attrs.validators.ge(8), attrs.validators.le(2**16)]
    )


class Table(Perceiver):
    settings: TableSettings
    batch_size = 1024

    @property
    def space(self) -> Space:
        return {"model": "hashed cells", "version": 1, "dim": self.settings.dim}

    def perceive(self, objects: Sequence[Object]) -> Floats:
        features = np.zeros((len(objects), self.settings.dim), np.float32)
        for vector, row in zip(features, objects, strict=True):
            if not isinstance(row, Mapping):
                raise UnreadableObject(f"{row!r:.60}", "it is not a row of named cells")
            for column in sorted(row):
                for token, weight in _tokens(column, row[column]):
                    for slot, sign in _slots(token):
                        vector[slot % len(vector)] += sign * weight
        return features


def _tokens(column: str, cell: object) -> Iterator[tuple[str, float]]:
    if isinstance(cell, str):
        yield repr((column, cell)), 1
    elif isinstance(cell, Real) and math.isfinite(cell):
        magnitude = math.asinh(cell)
        yield repr((column,)), magnitude
        yield repr((column, float(cell))), 1
        for bins in BINS:
            yield repr((column, bins, math.floor(magnitude * bins))), 1
    else:
        raise UnreadableObject(
            f"the cell {column!r}", f"{cell!r:.40} is not text or a finite number"
        )


@lru_cache(maxsize=2**14)
def _slots(token: str) -> list[tuple[int, int]]:
    digest = hashlib.blake2b(token.encode(errors="replace"), digest_size=4 * SLOTS).digest()
    numbers = (int.from_bytes(digest[at : at + 4]) for at in range(0, len(digest), 4))
    return [(number >> 1, 1 if number & 1 else -1) for number in numbers]
