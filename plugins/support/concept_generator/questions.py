"""The questions about a concept (appendices A.1.4 and A.2.4), and those of `paired`."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

import attrs
import numpy as np

from core import Question, Thing
from plugins.support.concept_generator.concepts import Concept, Siblings, pick, shuffled
from plugins.support.concept_generator.rules import (
    Attribute,
    Specimen,
    attributes_of,
    holds,
    region,
)

WITNESSES = 6

Use = Literal["practice", "validation", "exam"]

YES, NO = Thing(text="yes"), Thing(text="no")
ALWAYS, SOMETIMES, NEVER = Thing(text="always"), Thing(text="sometimes"), Thing(text="never")


@attrs.frozen(eq=False)
class Item:
    """A question with its right option, and the concept that it counts towards."""

    question: Question
    answer: int
    concept: Concept


@attrs.frozen
class NearMiss:
    """A member of a concept, and a twin that is not one because of a single attribute."""

    member: Specimen
    twin: Specimen
    attribute: Attribute


@attrs.frozen(eq=False)
class QuestionSampler(ABC):
    """Draws the questions about one concept. A subclass shows the objects."""

    schema: Sequence[Attribute]
    use: Use
    random: np.random.Generator

    @property
    @abstractmethod
    def noun(self) -> str:
        """What an object is called."""

    @abstractmethod
    def show(self, specimen: Specimen) -> Thing: ...

    @abstractmethod
    def attribute_question(self, concept: Concept, miss: NearMiss) -> Question | None:
        """A question whose first option is right, if the near miss makes one."""

    def classifications(self, concept: Concept, count: int) -> list[Item]:
        """Members and near misses in turn, with each answer as often first as second."""
        items = []
        start = self.random.integers(4)
        for turn in range(start, start + count):
            if is_member := turn % 2 == 0:
                specimen = region(concept.rule).draw(self.schema, self.random)
            else:
                specimen = self._near_miss(concept).twin
            options = (YES, NO) if turn // 2 % 2 else (NO, YES)
            items.append(self._classify(concept, self.show(specimen), options, is_member))
        return items

    def minimal_pair(self, concept: Concept, attribute: Attribute) -> list[Item]:
        """A member and its near miss, which differ in `attribute` if any do."""
        miss = self._near_miss(concept, attribute)
        return [
            self._classify(concept, self.show(specimen), (YES, NO), specimen is miss.member)
            for specimen in (miss.member, miss.twin)
        ]

    def attribute_questions(self, concept: Concept, count: int) -> list[Item]:
        """Each of the concept's attributes in turn, starting from its own newest."""
        attributes = itertools.cycle(reversed(attributes_of(concept.rule)))
        misses = (self._near_miss(concept, next(attributes)) for _ in range(50 * count))
        questions = filter(None, (self.attribute_question(concept, miss) for miss in misses))
        return self._placed(list(itertools.islice(questions, count)), concept)

    def relations(self, concept: Concept, known: Sequence[Concept], count: int) -> list[Item]:
        """Whether the concept is always, sometimes or never another, each as often as can be."""
        parents = {parent for other in known for parent in other.parents}
        # Only a parent is likely to be "always", so the other answers are asked of parents too.
        others = sorted(shuffled(known, self.random), key=lambda other: other not in parents)
        having: dict[Thing, list[Concept]] = {ALWAYS: [], NEVER: [], SOMETIMES: []}
        # Drawn apart from the questions, as they only save work.
        random = np.random.default_rng(0)
        members = [region(concept.rule).draw(self.schema, random) for _ in range(WITNESSES)]
        for other in others:
            enough = min(len(having[NEVER]), len(having[SOMETIMES])) >= count
            if other is not concept and (not enough or _may_include(other, concept, members)):
                having[_relation(concept, other)].append(other)
        turns = itertools.zip_longest(*([(o, a) for o in some] for a, some in having.items()))
        questions = [
            Question(
                kind="relation",
                words=(concept.name, other.name),
                text=f"Is a {concept.name} a {other.name}?",
                options=(right, *shuffled([a for a in having if a is not right], self.random)),
            )
            for other, right in itertools.islice(filter(None, itertools.chain(*turns)), count)
        ]
        return self._placed(questions, concept)

    def paired(self, siblings: Siblings, objects: int) -> Iterator[Item]:
        """Objects that are exactly one of two siblings, each asked of both with the same options.

        An answer that ignores which concept is asked of is therefore right exactly half the time.
        """
        for turn in range(objects):
            inside, outside = siblings if turn % 2 else siblings[::-1]
            subject = self.show(region(inside.rule, outside.rule).draw(self.schema, self.random))
            options = (YES, NO) if turn // 2 % 2 else (NO, YES)
            for concept in siblings:
                item = self._classify(concept, subject, options, concept is inside)
                yield attrs.evolve(item, concept=siblings[0])

    def _classify(
        self, concept: Concept, subject: Thing, options: Sequence[Thing], is_member: bool
    ) -> Item:
        question = Question(
            kind="classify",
            words=(concept.name,),
            text=f"Is this {self.noun} a {concept.name}?",
            subject=subject,
            options=options,
        )
        return Item(question, options.index(YES if is_member else NO), concept)

    def _near_miss(self, concept: Concept, attribute: Attribute | None = None) -> NearMiss:
        while True:
            attribute = attribute or pick(attributes_of(concept.rule), self.random)
            for _ in range(20):  # Under an "or", only some members have such a twin.
                member = region(concept.rule).draw(self.schema, self.random)
                every_value = np.arange(len(attribute.values))
                shares = attribute.shares * ~holds(concept.rule, {**member, attribute: every_value})
                if shares.any():
                    value = int(self.random.choice(every_value, p=shares / shares.sum()))
                    return NearMiss(member, {**member, attribute: value}, attribute)
            attribute = None

    def _placed(self, questions: Sequence[Question], concept: Concept) -> list[Item]:
        """Move each right option from the front, so that every position is right as often."""
        items = []
        turns = self.random.permutation(len(questions)) + self.random.integers(6)
        for question, turn in zip(questions, turns, strict=True):
            right, *options = question.options
            answer = int(turn) % len(question.options)
            options.insert(answer, right)
            items.append(Item(attrs.evolve(question, options=tuple(options)), answer, concept))
        return items


def _may_include(other: Concept, concept: Concept, members: Sequence[Specimen]) -> bool:
    """A quick test that nearly every other concept fails, so that few need an exact one."""
    return all(
        any(condition.passes[member[condition.attribute]] for condition in clause)
        for member in members
        for clause in other.rule
    ) and set(attributes_of(other.rule)) <= set(attributes_of(concept.rule))


def _relation(concept: Concept, other: Concept) -> Thing:
    if (own := concept.allowed) and (theirs := other.allowed):
        pairs = [(own.get(a, range(len(a.values))), values) for a, values in theirs.items()]
        if any(values.isdisjoint(mine) for mine, values in pairs):
            return NEVER
        return ALWAYS if all(values.issuperset(mine) for mine, values in pairs) else SOMETIMES
    if not set(attributes_of(concept.rule)) & set(attributes_of(other.rule)):
        return SOMETIMES
    if not region(concept.rule + other.rule):
        return NEVER
    return SOMETIMES if region(concept.rule, other.rule) else ALWAYS
