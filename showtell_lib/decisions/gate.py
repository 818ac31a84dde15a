"""Whether a family applies to a photo at all: is the photo near one that it was taught from?"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core.types import Floats
from showtell_lib.decisions.operators import Arithmetic, Value

STRICTNESS = 0.5
MARGIN = 0.085
"""The cosine distance allowed, at the default strictness, beyond the taught photos' own."""
LEAST_SPACING = 0.06
"""Near copies among the taught photos would otherwise close the gate on all that is new."""
FARTHEST = 3.0
"""Beyond any cosine distance."""
ROWS_AT_ONCE = 512
COLUMNS = np.array([1], np.int64)


@attrs.frozen
class Gate:
    """Passes a photo that is within `radius` of a member, and no nearer to a stranger."""

    members: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    strangers: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    """Both hold the keys of taught photos."""
    radius: float

    @property
    def examples(self) -> tuple[str, ...]:
        """The taught photos whose features it needs."""
        return (*self.members, *self.strangers)

    @classmethod
    def fit(
        cls,
        members: Sequence[str],
        others: Sequence[str],
        features: Mapping[str, Floats],
        strictness: float,
    ) -> Self:
        """`others` have none of the family's words. A strictness of 0 passes everything."""
        if strictness == 0:
            return cls(members[:1], (), FARTHEST)
        inside = directions(members, features).T
        apart = _nearest_distances(inside)
        strangers = []
        # One that lies among the members, like an undamaged part among damaged ones, would shut
        # them out. Telling it from them is left to the learner.
        for start in range(0, len(others), ROWS_AT_ONCE):
            keys = others[start : start + ROWS_AT_ONCE]
            closer = 1 - inside @ directions(keys, features) < apart[:, None]
            strangers += [keys[at] for at in np.flatnonzero(~closer.any(axis=0)).tolist()]
        spacing = max(float(np.median(apart)), LEAST_SPACING)
        radius = spacing + MARGIN * (1 - strictness) / strictness
        return cls(members, strangers, round(min(radius, FARTHEST), 6))

    def passes(self, do: Arithmetic, unit: Value, stacked: Mapping[Any, Floats]) -> Value:
        """bool[n, 1], for features of unit length. `stacked` has the keys' `directions`."""

        def likeness(keys: tuple[str, ...]) -> Value:
            return do.op("ReduceMax", do.op("MatMul", unit, stacked[keys]), COLUMNS)

        needed = np.array(1 - self.radius, np.float32)
        if self.strangers:
            needed = do.op("Max", likeness(self.strangers), needed)
        return do.op("GreaterOrEqual", likeness(self.members), needed)


def unit_length(do: Arithmetic, features: Value) -> Value:
    length = do.op("Max", do.op("ReduceL2", features, COLUMNS), np.array(1e-12, np.float32))
    return do.op("Div", features, length)


def directions(keys: Sequence[str], features: Mapping[str, Floats]) -> Floats:
    """[dim, keys] of unit length."""
    columns = np.stack([features[key] for key in keys], axis=1)
    unit: Floats = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-12)
    return unit


def _nearest_distances(unit: Floats) -> NDArray[Any]:
    """Each row's cosine distance to the nearest other."""
    nearest = []
    for start in range(0, len(unit), ROWS_AT_ONCE):
        likeness = unit[start : start + ROWS_AT_ONCE] @ unit.T
        np.fill_diagonal(likeness[:, start:], -1)
        nearest.append(1 - likeness.max(axis=1))
    return np.concatenate(nearest)
