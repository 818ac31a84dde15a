"""Linear discriminant analysis of each family, on standardised features.

Objects that have none of the family's words are one more class, against which the words are
scored. A word without a family is a family of one. Scores are scaled so that a family's examples
average 1 and its counter-examples 0, which makes them comparable across families.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import NO, YES, Context, Examples, Floats, LinearLearner
from core.types import Ints
from plugins.learners.lda.discriminant import Discriminant, threads_for
from plugins.learners.standardisation import Standardiser


@attrs.frozen
class LdaSettings:
    shrinkage: float = attrs.field(
        default=0.25, validator=[attrs.validators.gt(0), attrs.validators.le(1)]
    )


class Lda(LinearLearner):
    settings: LdaSettings

    def fit(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        weights = np.empty((len(words), lesson.percepts.shape[1]), np.float32)
        biases = np.empty(len(words), np.float32)
        for members, percepts, classes in each_family(lesson, words):
            with threads_for(len(classes)):
                weights[members], biases[members] = self._fit_family(
                    percepts, classes, len(members)
                )
        return weights, biases

    def _fit_family(self, percepts: Floats, classes: Ints, words: int) -> tuple[Floats, Floats]:
        standardiser = Standardiser.fit(percepts)
        x = standardiser.apply(percepts).astype(np.float64)
        fitted = Discriminant.fit(x, classes, self.settings.shrinkage)
        against = slice(words if len(fitted.means) > words else 0, None)
        weights = fitted.weights[:words] - fitted.weights[against].mean(axis=0)
        biases = fitted.biases[:words] - fitted.biases[against].mean()

        typical = fitted.means @ weights.T + biases  # [classes, words]
        own = np.eye(len(typical), words) == 1
        high, low = typical[own].mean(), typical[~own].mean()
        gap = high - low if high - low > 1e-9 else 1.0
        return standardiser.to_raw(weights / gap, (biases - low) / gap)


def each_family(lesson: Examples, words: Sequence[str]) -> Iterator[tuple[list[int], Floats, Ints]]:
    """Its words' places in `words`, its percepts, and each one's word as a place among those.

    The place after the last stands for none of them.
    """
    families: dict[str | int, list[int]] = {}
    for index, word in enumerate(words):
        families.setdefault(lesson.family_of(word) or index, []).append(index)
    for members in families.values():
        labels = lesson.columns([words[index] for index in members])
        classes = np.column_stack([labels == YES, (labels == NO).all(axis=1)])
        rows = classes.any(axis=1)
        yield members, lesson.percepts[rows], classes[rows].argmax(axis=1)
