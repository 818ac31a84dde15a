"""Questions about birds, which are shown as table rows."""

from collections.abc import Iterable

import attrs

from core import Question, Thing
from plugins.support.concept_generator.concepts import Concept
from plugins.support.concept_generator.questions import NearMiss, QuestionSampler
from plugins.support.concept_generator.rules import (
    Attribute,
    Condition,
    Rule,
    Specimen,
    attributes_of,
    region,
)


class BirdQuestions(QuestionSampler):
    noun = "bird"

    def show(self, specimen: Specimen) -> Thing:
        cells = _cells(specimen, self.schema)
        return attrs.evolve(cells, source=cells.row)

    def attribute_question(self, concept: Concept, miss: NearMiss) -> Question | None:
        """Fix the attribute that shares a sentence with the near miss's, and ask for the other."""
        asked, origin = miss.attribute, concept
        while asked not in attributes_of(own_rule(origin)):
            origin = origin.parents[0]
        fixed = [
            attribute for attribute in attributes_of(own_rule(origin)) if attribute is not asked
        ]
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


def own_rule(concept: Concept) -> Rule:
    """The clauses of the concept's own sentence."""
    return concept.rule[len(concept.parents[0].rule) if concept.parents else 0 :]


def _cells(specimen: Specimen, attributes: Iterable[Attribute]) -> Thing:
    row = {attribute.name: attribute.values[specimen[attribute]] for attribute in attributes}
    return Thing(text="; ".join(f"{name}: {value}" for name, value in row.items()), row=row)
