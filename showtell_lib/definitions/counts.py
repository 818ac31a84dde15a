"""Queries that count the objects in a photo, and their truth and probability for one photo."""

from collections.abc import Callable
from functools import cache

import attrs
import numpy as np
from numpy.typing import NDArray

from core.types import Flags, Floats
from showtell_lib.definitions.expressions import (
    ANYTHING,
    NOTHING,
    Atom,
    Compare,
    Expression,
    Is,
    all_of,
    assuming,
    atoms_in,
)

_SAID = {"==": "exactly", ">=": "at least", "<=": "at most", ">": "more than", "<": "fewer than"}


@attrs.frozen(cache_hash=True)
class Count(Compare):
    """A comparison of how many objects are `counted`, less how many are `less`."""

    counted: Expression
    less: Expression = NOTHING

    @property
    def is_difference(self) -> bool:
        return self.less != NOTHING

    def __str__(self) -> str:
        if self.is_difference:
            return f"more {_noun(self.counted)} than {_noun(self.less)}"
        if (self.operator, self.value) == ("==", 0):
            return f"no {_noun(self.counted)}"
        return f"{_SAID[self.operator]} {self.value} {_noun(self.counted)}"


def count(counted: Expression, operator: str, number: int, less: Expression = NOTHING) -> Count:
    attribute = f"count of {_noun(counted)}" + ("" if less == NOTHING else f" less {_noun(less)}")
    return Count(attribute, operator, number, counted, less)


def _noun(objects: Expression) -> str:
    if objects == ANYTHING:
        return "things"
    return str(objects) if isinstance(objects, Is) else f"({objects})"


@attrs.frozen
class CountQuery:
    expression: Expression
    """`And`, `Or` and `Not` over `Count`s."""
    ignored: tuple[str, ...] = ()
    """The general nouns that were passed over, for the user to see."""

    def __str__(self) -> str:
        return str(self.expression)

    @property
    def objects(self) -> list[Expression]:
        """What is counted. Each is an ordinary expression, true or false of one object."""
        named = (part for c in _counts(self.expression) for part in (c.counted, c.less))
        return [part for part in dict.fromkeys(named) if part != NOTHING]

    def holds(self, truth_of: Callable[[Expression], Flags]) -> bool:
        """Whether a photo fits. `truth_of` gives an expression's truth for each of its objects."""
        numbers = {part: np.count_nonzero(truth_of(part)) for part in self.objects} | {NOTHING: 0}
        truths: dict[Atom, bool] = {
            c: c.holds(numbers[c.counted] - numbers[c.less]) for c in _counts(self.expression)
        }
        return assuming(self.expression, truths) == ANYTHING

    def probability(self, probability_of: Callable[[Expression], Floats]) -> float:
        """The chance that a photo fits, from an expression's chance for each of its objects.

        Objects are taken to be independent, and so are the counts of different expressions.
        """
        counts = {c.attribute: c for c in _counts(self.expression)}
        distributions = {name: _distribution(c, probability_of) for name, c in counts.items()}

        @cache
        def chance(part: Expression) -> float:
            if not (left := _counts(part)):
                return float(part == ANYTHING)
            same = [c for c in left if c.attribute == left[0].attribute]
            numbers, chances = distributions[left[0].attribute]
            holding = np.array([c.holds(numbers) for c in same]).T
            return sum(
                float(chances[(holding == case).all(axis=1)].sum())
                * chance(assuming(part, dict(zip(same, case, strict=True))))
                for case in np.unique(holding, axis=0)
            )

        return min(chance(self.expression), 1.0)


def _counts(expression: Expression) -> list[Count]:
    return [atom for atom in atoms_in(expression) if isinstance(atom, Count)]


def _distribution(
    of: Count, probability_of: Callable[[Expression], Floats]
) -> tuple[NDArray[np.int_], NDArray[np.float64]]:
    """Each number that a count can come to, and its chance. An object adds −1, 0 or 1."""
    up = np.asarray(probability_of(of.counted), float)
    down = np.zeros_like(up)
    if of.is_difference:
        both = probability_of(all_of([of.counted, of.less]))
        up, down = up - both, down + probability_of(of.less) - both
    chances = np.ones(1)
    for step in np.column_stack([down, 1 - up - down, up]).clip(0, 1):
        chances = np.convolve(chances, step)
    return np.arange(-len(up), len(up) + 1), chances
