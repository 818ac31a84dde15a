"""`licon-a`: species of bird, defined over the attributes of a table's rows."""

from collections.abc import Iterable

import attrs
import numpy as np
from attrs import validators

from core import Question, Thing
from plugins.tasks.licon import attribute_concepts
from plugins.tasks.licon.concepts import Concept, Curriculum
from plugins.tasks.licon.questions import NearMiss, QuestionSampler, Use
from plugins.tasks.licon.rules import Attribute, Condition, Rule, Specimen, attributes_of, region
from plugins.tasks.licon.synthetic import SyntheticSettings, SyntheticTask

_SHARE = validators.and_(validators.ge(0.0), validators.le(1.0))


@attrs.frozen(kw_only=True)
class AttributeSettings(SyntheticSettings):
    subset: int | None = attrs.field(
        default=None,
        validator=validators.optional(validators.in_(tuple(attribute_concepts.SUBSETS))),
    )
    negation: float = attrs.field(default=0.2, validator=_SHARE)
    """The share of conditions that are negated."""
    numeric: float = attrs.field(default=0.4, validator=_SHARE)
    """The share of conditions on numbers."""


class LiconAttributes(SyntheticTask):
    settings: AttributeSettings

    name = "licon-a"
    subsets = tuple(attribute_concepts.SUBSETS)
    questions_each = (28, 2, 6)

    def generate(self, subset: int, seed: int) -> Curriculum:
        settings = self.settings
        return attribute_concepts.curriculum(
            subset,
            seed,
            scale=settings.scale,
            negation=settings.negation,
            numeric=settings.numeric,
            pairs=settings.pairs,
        )

    def sampler(
        self, curriculum: Curriculum, use: Use, random: np.random.Generator
    ) -> QuestionSampler:
        return _BirdQuestions(curriculum.schema, use, random)


class _BirdQuestions(QuestionSampler):
    noun = "bird"

    def show(self, specimen: Specimen) -> Thing:
        cells = _cells(specimen, self.schema)
        return attrs.evolve(cells, source=cells.row)

    def attribute_question(self, concept: Concept, miss: NearMiss) -> Question | None:
        """Fix the attribute that shares a sentence with the near miss's, and ask for the other."""
        asked, origin = miss.attribute, concept
        while asked not in attributes_of(_own(origin)):
            origin = origin.parents[0]
        fixed = [attribute for attribute in attributes_of(_own(origin)) if attribute is not asked]
        twin = tuple((Condition(a, "equal to", a.values[miss.twin[a]]),) for a in (*fixed, asked))
        if region(concept.rule + twin):
            return None
        return Question(
            kind="attribute",
            words=(concept.name,),
            text=f"Which {asked.name} can {'this' if fixed else 'a'} {concept.name} have?",
            subject=_cells(miss.member, fixed) if fixed else None,
            options=(_cells(miss.member, [asked]), _cells(miss.twin, [asked])),
        )


def _own(concept: Concept) -> Rule:
    """The clauses of the concept's own sentence."""
    return concept.rule[len(concept.parents[0].rule) if concept.parents else 0 :]


def _cells(specimen: Specimen, attributes: Iterable[Attribute]) -> Thing:
    row = {attribute.name: attribute.values[specimen[attribute]] for attribute in attributes}
    return Thing(text="; ".join(f"{name}: {value}" for name, value in row.items()), row=row)
