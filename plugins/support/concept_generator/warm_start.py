"""Generated lessons in the language of Licon-A and Licon-I, to practise reading on.

They come from Licon-A's own generator, so they share its grammar, attributes, values and shapes of
rule, and a concept's own conditions may be just those of a task's concept. But whatever a task's
seed or settings, no whole rule, name or object is the same:
- A name has six letters and ends in "a". No task's name does.
- Every concept's rule tests one of the attributes in `EXTRA`, which no task has.
- Every object to classify is a table row with a cell for such an attribute.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from core import Definitions, Practice
from plugins.support.concept_generator.attribute_concepts import (
    KINDS,
    MEASURES,
    SUBSETS,
    TRAITS,
    SpeciesGenerator,
    draw_attributes,
)
from plugins.support.concept_generator.birds import BirdQuestions, own_rule
from plugins.support.concept_generator.concepts import (
    Concept,
    base_concept,
    combination,
    nonce_names,
    pick,
    shuffled,
    stream,
)
from plugins.support.concept_generator.questions import Item
from plugins.support.concept_generator.rules import Attribute, Condition, attributes_of

# Any change to what is generated needs a new version, as warm starts are cached by it.
VERSION = 1

EXTRA = (
    Attribute("food", ("seeds", "fish", "insects")),
    Attribute("home", ("forest", "desert", "coast", "marsh", "meadow", "city")),
    Attribute("pattern", ("plain", "striped", "spotted")),
    Attribute("voice", ("loud", "quiet")),
)
CONCEPTS = 8
"""That one lesson asks about."""
COMBINATIONS = 0.1
"""The share of sets that are made as Licon-I's concepts are."""
EASIER_LESSONS = 600
"""Rows, rules and questions grow to their full size over this many lessons."""


def lesson(number: int, inherited: bool = True) -> tuple[Definitions, Practice]:
    """Two unrelated sets of concepts, with questions on them. It depends on no seed.

    Without `inherited`, a concept's near misses fail its own sentence wherever they can.
    """
    random = stream("warm start", number)
    names = (f"{name}a" for name in nonce_names(random))
    level = min(1.0, number / EASIER_LESSONS)
    sentences: dict[str, str] = {}
    items: list[Item] = []
    for _ in range(2):
        combined = random.random() < COMBINATIONS * level * inherited
        schema, concepts = (
            _combinations(names, random) if combined else _species(names, random, level)
        )
        sentences |= {concept.name: concept.sentence for concept in concepts}
        sampler = BirdQuestions(schema, "practice", random)
        asked = shuffled(concepts[-CONCEPTS // 2 :], random)
        for concept in [*asked, *asked[1:]]:
            items += sampler.minimal_pair(concept, _decisive(concept, inherited, random))
        items += sampler.attribute_questions(asked[0], 1)
        if random.random() < level:
            items += (pick(sampler.relations(own, concepts, 3), random) for own in asked[:2])
    questions, answers = [item.question for item in items], [item.answer for item in items]
    return Definitions(sentences), Practice(questions=questions, answers=np.array(answers))


def _decisive(concept: Concept, inherited: bool, random: np.random.Generator) -> Attribute:
    """Seldom an extra attribute. Every rule has one, so a learner would look at nothing else."""
    tested = attributes_of(concept.rule if inherited else own_rule(concept))
    return pick([a for a in tested if a not in EXTRA or random.random() < 0.25] or tested, random)


def _species(
    names: Iterator[str], random: np.random.Generator, level: float
) -> tuple[Sequence[Attribute], list[Concept]]:
    """As in one of Licon-A's subsets. A base concept hands its extra attribute down to the rest."""
    structure, width = pick(list(SUBSETS.values()), random)
    if random.random() > 2 * level - 1:
        structure = "simple"
    if structure == "simple" and random.random() > level:
        attributes = [pick(MEASURES, random), pick(KINDS + TRAITS, random)]
    else:
        attributes = draw_attributes(width, random)
    extra = pick(EXTRA, random)
    generator = SpeciesGenerator(structure, [*attributes, extra], names, random)
    concepts = [generator.base_testing(extra) for _ in range(2)]
    while len(concepts) < 2 + CONCEPTS // 2:
        concepts += generator.species(concepts, 1, third_level=0.3 * level)
    return generator.schema, concepts


def _combinations(
    names: Iterator[str], random: np.random.Generator
) -> tuple[Sequence[Attribute], list[Concept]]:
    """Two values of each of three attributes, and concepts that combine two or three."""
    concepts = [
        base_concept(next(names), ((Condition(attribute, "equal to", value),),))
        for attribute in shuffled(EXTRA, random)[:3]
        for value in shuffled(attribute.values, random)[:2]
    ]
    for _ in range(CONCEPTS // 2):
        pairs = [
            (one, other)
            for one, other in itertools.permutations(concepts, 2)
            if not set(attributes_of(one.rule)) & set(attributes_of(other.rule))
        ]
        concepts.append(combination(next(names), *pick(pairs, random)))
    return shuffled(EXTRA, random), concepts
