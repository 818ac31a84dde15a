"""`licon-a`: species of bird, defined over the attributes of a table's rows."""

import attrs
import numpy as np
from attrs import validators

from plugins.support.concept_generator import attribute_concepts
from plugins.support.concept_generator.birds import BirdQuestions
from plugins.support.concept_generator.concepts import Curriculum
from plugins.support.concept_generator.questions import QuestionSampler, Use
from plugins.tasks.licon.synthetic import SyntheticSettings, SyntheticTask

_SHARE = validators.and_(validators.ge(0.0), validators.le(1.0))


@attrs.frozen(kw_only=True)
class AttributeSettings(SyntheticSettings):
    subset: int | None = attrs.field(
        default=None,
        validator=validators.optional(validators.in_(tuple(attribute_concepts.SUBSETS))),
    )
    negation: float = attrs.field(default=attribute_concepts.NEGATION, validator=_SHARE)
    """The share of conditions that are negated."""
    numeric: float = attrs.field(default=attribute_concepts.NUMERIC, validator=_SHARE)
    """The share of conditions on numbers."""
    unpractised: bool = False
    """Add `paired_reworded` and `paired_reshaped`, in wordings and shapes that no lesson has."""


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
            unpractised=settings.unpractised,
        )

    def sampler(
        self, curriculum: Curriculum, use: Use, random: np.random.Generator
    ) -> QuestionSampler:
        return BirdQuestions(curriculum.schema, use, random)
