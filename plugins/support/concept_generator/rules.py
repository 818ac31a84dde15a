"""The generator's own ground truth. It never uses the parser, so each checks the other."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from core.types import Flags, Ints

Value: TypeAlias = str | int

TESTS: Mapping[str, Callable[[Any, Any], bool]] = {
    "equal to": operator.eq,
    "greater than": operator.gt,
    "greater than or equal to": operator.ge,
    "lesser than": operator.lt,
    "lesser than or equal to": operator.le,
    "not equal to": operator.ne,
    "not greater than": lambda actual, value: not actual > value,
    "not lesser than": lambda actual, value: not actual < value,
}
"""The eight operators of appendix A.1.3, by their wording."""


@attrs.frozen(eq=False)
class Attribute:
    name: str
    values: Sequence[Value]
    landmarks: Sequence[Value] = ()
    """The numbers that a condition may name. Only a numeric attribute has any."""

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        """How often each value is drawn. Landmarks are common, so that > and >= differ."""
        weights = np.array([5.0 if value in self.landmarks else 1.0 for value in self.values])
        shares: NDArray[np.float64] = weights / weights.sum()
        return shares


Specimen: TypeAlias = Mapping[Attribute, int]
"""An object, as the index of each attribute's value."""


@attrs.frozen
class Condition:
    attribute: Attribute
    test: str
    value: Value

    @cached_property
    def passes(self) -> Flags:
        """[the attribute's values]"""
        return np.array([TESTS[self.test](value, self.value) for value in self.attribute.values])


Rule: TypeAlias = tuple[tuple[Condition, ...], ...]
"""Clauses that must all hold. A clause holds if any of its conditions does."""


def attributes_of(rule: Rule) -> list[Attribute]:
    return list(dict.fromkeys(condition.attribute for clause in rule for condition in clause))


def holds(rule: Rule, objects: Mapping[Attribute, Any]) -> Any:
    """For one specimen, or for arrays of indices that broadcast together."""
    clauses = (
        reduce(np.logical_or, (c.passes[objects[c.attribute]] for c in clause)) for clause in rule
    )
    return reduce(np.logical_and, clauses, np.True_)


class Region:
    """The objects that satisfy one rule and, if it is given, fail another.

    Values that no condition tells apart form a class, so every combination of classes is tried.
    """

    def __init__(self, inside: Rule, outside: Rule | None = None) -> None:
        both = inside + (outside or ())
        self._classes: dict[Attribute, list[Ints]] = {}
        for attribute in attributes_of(both):
            tests = [c.passes for clause in both for c in clause if c.attribute is attribute]
            kinds = 2 ** np.arange(len(tests)) @ np.array(tests)
            self._classes[attribute] = [np.flatnonzero(kinds == k) for k in np.unique(kinds)]
        firsts = np.ix_(*([c[0] for c in classes] for classes in self._classes.values()))
        grid = dict(zip(self._classes, firsts, strict=True))
        fits = holds(inside, grid) & (outside is None or ~holds(outside, grid))
        shares = ([a.shares[c].sum() for c in classes] for a, classes in self._classes.items())
        self._weights = reduce(np.multiply, np.ix_(*shares)) * fits

    def __bool__(self) -> bool:
        return bool(self._weights.any())

    def draw(self, schema: Sequence[Attribute], random: np.random.Generator) -> Specimen:
        cell = np.unravel_index(weighted(self._weights.ravel(), random), self._weights.shape)
        specimen = {attribute: weighted(attribute.shares, random) for attribute in schema}
        for (attribute, classes), index in zip(self._classes.items(), cell, strict=True):
            members = classes[index]
            specimen[attribute] = int(members[weighted(attribute.shares[members], random)])
        return specimen


@lru_cache(maxsize=64)
def region(inside: Rule, outside: Rule | None = None) -> Region:
    return Region(inside, outside)


def weighted(weights: NDArray[np.float64], random: np.random.Generator) -> int:
    """An index, drawn in proportion to its weight."""
    totals = weights.cumsum()
    return int(totals.searchsorted(random.random() * totals[-1], side="right"))
