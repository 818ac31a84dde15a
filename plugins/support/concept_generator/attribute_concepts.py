"""Licon-A's concepts: species of bird, each its parent with one more constraint (appendix A.1).

The copy of figure 13 that this was built from is partly illegible, so the values of `length` and
`region` are our own. A subset's birds all have the same 4 or 8 attributes.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from more_itertools import split_into

from core import UsageError
from plugins.support.concept_generator.concepts import (
    Concept,
    Curriculum,
    base_concept,
    nonce_names,
    pick,
    shuffled,
    stream,
    wording,
)
from plugins.support.concept_generator.rules import (
    TESTS,
    Attribute,
    Condition,
    Rule,
    attributes_of,
    holds,
)

MEASURES = [
    Attribute("size (number)", range(10, 101), range(25, 90, 5)),
    Attribute("length (number)", range(10, 101), range(25, 90, 5)),
    Attribute("number of faces", range(1, 4), range(1, 4)),
]
KINDS = [
    Attribute("color", ("red", "blue", "green", "brown", "pink", "orange", "black", "white")),
    Attribute("region", ("africa", "america", "antarctica", "asia", "europe", "oceania")),
    Attribute("size", ("large", "medium", "small")),
    Attribute("length", ("long", "medium", "short")),
]
TRAITS = [
    Attribute(name, ("yes", "no"))
    for name in (
        "head", "tail", "arms", "legs", "wings", "feathers", "airborne", "backbone", "venomous",
        "domestic",
    )
]  # fmt: skip

SUBSETS = {
    1: ("simple", 4), 2: ("simple", 8),
    3: ("conjunctive", 4), 4: ("conjunctive", 8),
    5: ("disjunctive", 4), 6: ("disjunctive", 8),
}  # fmt: skip

SHAPES = {"simple": (1,), "conjunctive": (1, 1), "disjunctive": (2,)}
"""The conditions in each clause that a sentence adds."""
UNPRACTISED = {"simple": (1, 1, 1), "conjunctive": (1, 2), "disjunctive": (3,)}
"""Shapes that no lesson has, whether a task's or a warm start's."""
REWORDED = {
    "greater than": "more than", "lesser than": "less than",
    "greater than or equal to": "at least", "not lesser than": "at least",
    "lesser than or equal to": "at most", "not greater than": "at most",
}  # fmt: skip
"""Equality keeps its words, as the parser would take "color is red" to name a concept."""

# A sixth of table 1's 90 training and 18 test concepts.
BASE, DERIVED, VALIDATION, EXAM = 3, 10, 2, 3
THIRD_LEVEL = 0.2
NEGATION, NUMERIC = 0.2, 0.4
PROBES = 4096


def curriculum(
    subset: int,
    seed: int,
    *,
    scale: float,
    negation: float,
    numeric: float,
    pairs: int,
    unpractised: bool = False,
) -> Curriculum:
    structure, width = SUBSETS[subset]
    random = stream("licon-a", subset, seed, "concepts")
    names = nonce_names(stream("licon-a", subset, seed, "names"))
    generator = SpeciesGenerator(
        structure, draw_attributes(width, random), names, random, negation, numeric
    )

    def grown(count: int, parents: Sequence[Concept]) -> Iterator[Concept]:
        for _ in range(max(1, round(count * scale))):
            if not (found := generator.species(parents, 1)):
                raise UsageError(
                    f"Subset {subset} of licon-a has too few distinct concepts for these "
                    "settings. Lower `scale`, or bring `numeric` nearer to 0.4."
                )
            yield found[0]

    train = list(grown(BASE, ()))
    for concept in grown(DERIVED, train):
        train.append(concept)  # It may be the next one's parent.
    validation, exam = list(grown(VALIDATION, train)), list(grown(EXAM, train))
    # The two sets of siblings are made in turn, so that they stay apart however many are asked for.
    twins = [generator.species(train, 2) for _ in range(2 * pairs)]
    siblings = [(both[0], both[1]) for both in twins[::2] if both]
    further = {}
    if unpractised:
        generator.shape = UNPRACTISED[structure]
        reshaped = (generator.species(train, 2) for _ in range(pairs))
        further["paired_reshaped"] = [(both[0], both[1]) for both in reshaped if both]
        further["paired_reworded"] = [(_reworded(a), _reworded(b)) for a, b in siblings]
    return Curriculum(
        schema=generator.schema,
        train=train,
        validation=validation,
        exam=exam,
        siblings=siblings,
        further=further,
        validation_siblings=[(both[0], both[1]) for both in twins[1::2] if both],
    )


def _reworded(concept: Concept) -> Concept:
    """The same concept under a new name, in words that no lesson uses."""
    name, (parent,) = f"{concept.name}i", concept.parents
    conditions = " and ".join(
        " or ".join(
            f"whose {c.attribute.name} is {REWORDED.get(c.test, c.test)} {c.value}" for c in clause
        )
        for clause in concept.rule[len(parent.rule) :]
    )
    return Concept(name, f"A {name} is a {parent.name} {conditions}.", concept.rule, (parent,))


def draw_attributes(width: int, random: np.random.Generator) -> list[Attribute]:
    chosen = [*MEASURES[: 2 if width == 4 else 3], pick(KINDS[:2], random), pick(KINDS[2:], random)]
    return chosen + shuffled(TRAITS, random)[: width - len(chosen)]


class SpeciesGenerator:
    """Makes species that all differ, and in which every condition matters.

    Both are checked on a fixed sample of birds, which also keeps out vanishingly rare species.
    """

    def __init__(
        self,
        structure: str,
        attributes: Sequence[Attribute],
        names: Iterator[str],
        random: np.random.Generator,
        negation: float = NEGATION,
        numeric: float = NUMERIC,
    ) -> None:
        self.shape: Sequence[int] = SHAPES[structure]
        self.names, self.random = names, random
        self.negation, self.numeric = negation, numeric
        self.measures = [attribute for attribute in attributes if attribute.landmarks]
        self.categories = [attribute for attribute in attributes if not attribute.landmarks]
        self.schema = shuffled(attributes, random)
        self.probes = {a: random.choice(len(a.values), PROBES, p=a.shares) for a in self.schema}
        self.seen = {self._extent(()), bytes(PROBES)}

    def base_testing(self, attribute: Attribute) -> Concept:
        """A new base species, one of whose conditions is on `attribute`, which is a category."""
        while True:
            kinds = self.random.random((sum(self.shape), 2)) < (self.numeric, self.negation)
            kinds[self.random.integers(sum(self.shape)), 0] = False
            addition = self._constraint(
                kinds.tolist(), [a for a in self.categories if a is not attribute]
            )
            if self._accept((), [addition]):
                return self._named(None, addition)

    def species(
        self, parents: Sequence[Concept], count: int, third_level: float = THIRD_LEVEL
    ) -> list[Concept]:
        """`count` new siblings, of which none includes another; or none, if they have run out."""
        for _ in range(40):
            # The kinds of condition outlast many failures, so that their shares are as asked.
            kinds = self.random.random((count, sum(self.shape), 2)) < (self.numeric, self.negation)
            depth = int(self.random.random() < third_level)
            level = [parent for parent in parents if _depth(parent) == depth]
            level = level or [parent for parent in parents if not parent.parents]
            for attempt in range(30):
                parent = pick(level, self.random) if level else None
                inherited = parent.rule if parent else ()
                taken = attributes_of(inherited) if attempt < 10 else []
                additions = [self._constraint(kind.tolist(), taken) for kind in kinds]
                if self._accept(inherited, additions):
                    return [self._named(parent, addition) for addition in additions]
        return []

    def _constraint(self, kinds: Sequence[Sequence[bool]], taken: Sequence[Attribute]) -> Rule:
        conditions: list[Condition] = []
        for numeric, negated in kinds:
            own = [condition.attribute for condition in conditions]
            if all(a in own for a in (self.measures if numeric else self.categories)):
                numeric = not numeric
            suitable = [a for a in (self.measures if numeric else self.categories) if a not in own]
            attribute = pick([a for a in suitable if a not in taken] or suitable, self.random)
            tests = [t for t in TESTS if numeric or t in ("equal to", "not equal to")]
            test = pick([t for t in tests if t.startswith("not") == negated], self.random)
            value = pick(attribute.landmarks or attribute.values, self.random)
            conditions.append(Condition(attribute, test, value))
        return tuple(map(tuple, split_into(conditions, self.shape)))

    def _accept(self, inherited: Rule, additions: Sequence[Rule]) -> bool:
        extents = [self._extent(inherited + addition) for addition in additions]
        if any(extent in self.seen for extent in extents):
            return False
        if len(additions) > 1 and self._extent(inherited + additions[0] + additions[1]) in extents:
            return False
        for addition, extent in zip(additions, extents, strict=True):
            conditions = [condition for clause in addition for condition in clause]
            alone = (self._extent((*inherited, (condition,))) for condition in conditions)
            if len(conditions) > 1 and extent in alone:
                return False
        self.seen.update(extents)
        return True

    def _extent(self, rule: Rule) -> bytes:
        return bytes(holds(rule, self.probes).tobytes()) if rule else b"\1" * PROBES

    def _named(self, parent: Concept | None, addition: Rule) -> Concept:
        name = next(self.names)
        if parent is None:
            return base_concept(name, addition)
        sentence = f"{name} is the {parent.name} with {wording(addition)}."
        return Concept(name, sentence, parent.rule + addition, (parent,))


def _depth(concept: Concept) -> int:
    return 1 + _depth(concept.parents[0]) if concept.parents else 0
