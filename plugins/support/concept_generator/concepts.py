"""Concepts, their split, and the seeded streams that they are drawn from."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import attrs
import numpy as np

from plugins.support.concept_generator.rules import Attribute, Condition, Rule

T = TypeVar("T")


@attrs.frozen(eq=False)
class Concept:
    name: str
    sentence: str
    rule: Rule
    """All that makes an object one, with what the parents ask."""
    parents: tuple["Concept", ...] = ()

    @cached_property
    def allowed(self) -> dict[Attribute, frozenset[int]] | None:
        """The values that each tested attribute may have. A rule with an "or" has no such form."""
        if any(len(clause) > 1 for clause in self.rule):
            return None
        allowed: dict[Attribute, frozenset[int]] = {}
        for (condition,) in self.rule:
            passing = frozenset(np.flatnonzero(condition.passes).tolist())
            allowed[condition.attribute] = allowed.get(condition.attribute, passing) & passing
        return allowed


Siblings = tuple[Concept, Concept]


@attrs.frozen(kw_only=True)
class Curriculum:
    """One subset's concepts. Every parent is among `train`, where it comes before its children."""

    schema: Sequence[Attribute]
    train: Sequence[Concept]
    validation: Sequence[Concept]
    exam: Sequence[Concept]
    siblings: Sequence[Siblings]
    """Held-out concepts, for `paired`."""
    validation_siblings: Sequence[Siblings]
    further: Mapping[str, Sequence[Siblings]] = attrs.field(factory=dict)
    """Other exams like `paired`, by name."""

    def for_validation(self) -> "Curriculum":
        """The curriculum that examines the validation concepts, and never shows the exam's.

        Some training concepts without children take their place, to choose checkpoints by.
        """
        held_out = [*self.validation, *(c for pair in self.validation_siblings for c in pair)]
        parents = {parent for concept in (*self.train, *held_out) for parent in concept.parents}
        leaves = [concept for concept in self.train if concept.parents and concept not in parents]
        kept = leaves[: (len(self.validation) + 1) // 2]
        return Curriculum(
            schema=self.schema,
            train=[concept for concept in self.train if concept not in kept],
            validation=kept,
            exam=self.validation,
            siblings=self.validation_siblings,
            validation_siblings=(),
        )


def base_concept(name: str, rule: Rule) -> Concept:
    return Concept(name, f"If {wording(rule, 'is ')}, then {name}.", rule)


def combination(name: str, first: Concept, second: Concept) -> Concept:
    sentence = f"{name} is the combination of {first.name} and {second.name}."
    return Concept(name, sentence, first.rule + second.rule, (first, second))


def wording(rule: Rule, verb: str = "") -> str:
    def worded(condition: Condition) -> str:
        return f"{condition.attribute.name} {verb}{condition.test} {condition.value}"

    return " and ".join(
        "either " * (len(rule) > 1 and len(clause) > 1) + " or ".join(map(worded, clause))
        for clause in rule
    )


def stream(*purpose: object) -> np.random.Generator:
    """A generator for one purpose alone, so that a setting changes only what it is about."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()))


def pick(items: Sequence[T], random: np.random.Generator) -> T:
    return items[int(random.integers(len(items)))]


def shuffled(items: Sequence[T], random: np.random.Generator) -> list[T]:
    return [items[index] for index in random.permutation(len(items))]


def nonce_names(random: np.random.Generator) -> Iterator[str]:
    """Distinct names such as "bimuk". They are drawn apart from the rules, so they hint at none."""
    letters = ("bdfgklmnprtvz", "aeiou", "bdfgklmnprtvz", "aeiou", "bfgkpvz")
    seen = set()
    while True:
        name = "".join(pick(choices, random) for choices in letters)
        if name not in seen:
            seen.add(name)
            yield name
