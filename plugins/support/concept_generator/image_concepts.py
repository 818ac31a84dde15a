"""Licon-I's concepts: one for each value in figure 14, and their combinations (appendix A.2).

The paper's 84 and 250 concepts, at 1.81 and 2.53 attributes each, come to 16 base concepts with
68 pairs, and 16 with 85 pairs and 149 triples. A sixth are examined, as in table 1.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from plugins.support.concept_generator.concepts import (
    Concept,
    Curriculum,
    Siblings,
    base_concept,
    combination,
    nonce_names,
    pick,
    shuffled,
    stream,
)
from plugins.support.concept_generator.rules import Attribute, Condition

SCHEMA = (
    Attribute("size", ("large", "middle", "small")),
    Attribute("color", ("blue", "brown", "cyan", "gray", "green", "purple", "red", "yellow")),
    Attribute("shape", ("cube", "cylinder", "sphere")),
    Attribute("material", ("metal", "rubber")),
)

SUBSETS = {1: {2: (40, 14, 14)}, 2: {2: (55, 15, 15), 3: (95, 27, 27)}}
"""For each number of attributes, how many concepts are for training, validation and the exam."""

MOST_HELD_OUT = 100


def curriculum(subset: int, seed: int, scale: float) -> Curriculum:
    random = stream("licon-i", subset, seed, "concepts")
    names = nonce_names(stream("licon-i", subset, seed, "names"))
    bases = [
        base_concept(next(names), ((Condition(attribute, "equal to", value),),))
        for attribute in SCHEMA
        for value in attribute.values
    ]
    known = {frozenset([base]): base for base in bases}
    validation: list[Concept] = []
    exam: list[Concept] = []
    spare: list[Concept] = []
    for width, counts in SUBSETS[subset].items():
        made = {}
        for parts in shuffled(list(itertools.combinations(bases, width)), random):
            whole = frozenset(parts)
            ways = [(known[whole - {last}], last) for last in parts if whole - {last} in known]
            if ways and len({part.rule[0][0].attribute for part in parts}) == width:
                made[whole] = combination(next(names), *shuffled(pick(ways, random), random))
        share = min(scale, len(made) / sum(counts))
        for_training, for_validation, for_exam = (max(2, round(n * share)) for n in counts)
        remaining = iter(made.values())
        known |= dict(zip(made, itertools.islice(remaining, for_training), strict=False))
        validation += itertools.islice(remaining, for_validation)
        exam += itertools.islice(remaining, for_exam)
        spare += remaining
    return Curriculum(
        schema=SCHEMA,
        train=list(known.values()),
        validation=validation,
        exam=exam,
        siblings=_matched([*exam, *spare][:MOST_HELD_OUT], random),
        validation_siblings=_matched(validation, random),
    )


def _matched(concepts: Sequence[Concept], random: np.random.Generator) -> list[Siblings]:
    """Each concept with a sibling, the most alike first. A concept left over shares one."""
    candidates = [
        (first, second)
        for first, second in shuffled(list(itertools.combinations(concepts, 2)), random)
        if len(first.rule) == len(second.rule) and set(first.parents) & set(second.parents)
    ]
    candidates.sort(key=lambda pair: len(set(pair[0].rule) - set(pair[1].rule)))
    pairs: list[Siblings] = []
    matched: set[Concept] = set()
    for already in (0, 1):
        for pair in candidates:
            if len(matched.intersection(pair)) == already:
                pairs.append(pair)
                matched.update(pair)
    return pairs
