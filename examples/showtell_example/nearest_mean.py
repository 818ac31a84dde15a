"""Nearest class mean, with each feature scaled by its spread."""

from collections.abc import Sequence

import attrs
import numpy as np

from core import Context, Examples, Floats, LinearLearner


@attrs.frozen
class Settings:
    smoothing: float = attrs.field(default=0.1, validator=attrs.validators.gt(0))
    """The share of the mean variance that is added to each feature's own."""


class NearestMean(LinearLearner):
    """A score is 1 at the examples' mean and −1 at the counter-examples', for every word."""

    settings: Settings

    def fit(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> tuple[Floats, Floats]:
        percepts = lesson.percepts  # [objects, dim]
        yes = np.stack([percepts[lesson.positives(word)].mean(axis=0) for word in words])
        no = np.stack([percepts[lesson.negatives(word)].mean(axis=0) for word in words])
        variance = percepts.var(axis=0)
        weights = (yes - no) / (variance + self.settings.smoothing * variance.mean() + 1e-12)
        weights *= 2 / ((weights * (yes - no)).sum(axis=1, keepdims=True) + 1e-12)
        return weights, -(weights * (yes + no) / 2).sum(axis=1)
