"""Licon-A's concepts: species of bird, each its parent with one more constraint (appendix A.1).

The copy of figure 13 that this was built from is partly illegible, so the values of `length` and
`region` are our own. A subset's birds all have the same 4 or 8 attributes.
"""

from collections.abc import Iterator, Sequence

from core import UsageError
from plugins.tasks.licon.concepts import (
    Concept,
    Curriculum,
    base_concept,
    nonce_names,
    pick,
    shuffled,
    stream,
    wording,
)
from plugins.tasks.licon.rules import TESTS, Attribute, Condition, Rule, attributes_of, holds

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

# A sixth of table 1's 90 training and 18 test concepts.
BASE, DERIVED, VALIDATION, EXAM = 3, 10, 2, 3
THIRD_LEVEL = 0.2
PROBES = 4096


def curriculum(
    subset: int, seed: int, *, scale: float, negation: float, numeric: float, pairs: int
) -> Curriculum:
    generator = _SpeciesGenerator(subset, seed, negation, numeric)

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
    return Curriculum(
        schema=generator.schema,
        train=train,
        validation=validation,
        exam=exam,
        siblings=[(both[0], both[1]) for both in twins[::2] if both],
        validation_siblings=[(both[0], both[1]) for both in twins[1::2] if both],
    )


class _SpeciesGenerator:
    """Makes species that all differ, and in which every condition matters.

    Both are checked on a fixed sample of birds, which also keeps out vanishingly rare species.
    """

    def __init__(self, subset: int, seed: int, negation: float, numeric: float) -> None:
        self.structure, width = SUBSETS[subset]
        self.negation, self.numeric = negation, numeric
        self.random = random = stream("licon-a", subset, seed, "concepts")
        self.names = nonce_names(stream("licon-a", subset, seed, "names"))
        self.measures = MEASURES[: 2 if width == 4 else 3]
        self.categories = [pick(KINDS[:2], random), pick(KINDS[2:], random)]
        self.categories += shuffled(TRAITS, random)[: width - 2 - len(self.measures)]
        self.schema = shuffled([*self.measures, *self.categories], random)
        self.probes = {a: random.choice(len(a.values), PROBES, p=a.shares) for a in self.schema}
        self.seen = {self._extent(()), bytes(PROBES)}

    def species(self, parents: Sequence[Concept], count: int) -> list[Concept]:
        """`count` new siblings, of which none includes another; or none, if they have run out."""
        for _ in range(40):
            # The kinds of condition outlast many failures, so that their shares are as asked.
            length = 1 if self.structure == "simple" else 2
            kinds = self.random.random((count, length, 2)) < (self.numeric, self.negation)
            depth = int(self.random.random() < THIRD_LEVEL)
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
            suitable = [a for a in (self.measures if numeric else self.categories) if a not in own]
            attribute = pick([a for a in suitable if a not in taken] or suitable, self.random)
            tests = [t for t in TESTS if numeric or t in ("equal to", "not equal to")]
            test = pick([t for t in tests if t.startswith("not") == negated], self.random)
            value = pick(attribute.landmarks or attribute.values, self.random)
            conditions.append(Condition(attribute, test, value))
        if self.structure == "disjunctive":
            return (tuple(conditions),)
        return tuple((condition,) for condition in conditions)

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
