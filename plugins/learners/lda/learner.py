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

from core import NO, YES, Context, Examples, Floats, LinearLearner, unit_rows
from core.types import Arrays, Ints, Json
from plugins.learners.lda.discriminant import Discriminant, threads_for
from plugins.learners.lda.updating import FEWEST_EXAMPLES, Statistics
from plugins.support.standardisation import Standardiser

UNIT = "unit"
"""Noted on a word that takes percepts of unit length."""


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
            weights[members], biases[members], _ = self._fit_family(percepts, classes, len(members))
        return weights, biases

    def learn_for_updates(self, lesson: Examples, context: Context) -> Arrays:
        if len(lesson) < FEWEST_EXAMPLES:
            self.learn(lesson, context)
            return {}
        ((_, percepts, classes),) = each_family(lesson, words := lesson.words)
        weights, biases, statistics = self._fit_family(percepts, classes, len(words), True)
        keep_layer(lesson, words, np.column_stack([weights, biases]), context)
        return statistics

    def update(
        self, added: Examples, removed: Examples, statistics: Arrays, context: Context
    ) -> Arrays:
        words, new = added.words, (old := Statistics.from_arrays(statistics))
        notes = context.recall(words[0]).notes
        for lesson, sign in ((added, 1), (removed, -1)):
            ((_, x, classes),) = each_family(lesson, words)
            x = x.reshape(len(classes), len(old.precision))
            new = new.changed(unit_rows(x) if UNIT in notes else x, classes, sign)
        weights, biases = self._stacked(words, context)
        if len(shift := old.shift_to(new)) > len(words):  # Otherwise only their differences count.
            shift = against_rest(shift, len(words))
        keep_layer(added, words, np.column_stack([weights.T, biases]) + shift, context, notes)
        arrays = new.to_arrays().items()
        return {name: one for name, one in arrays if not np.array_equal(one, statistics[name])}

    def _fit_family(
        self, percepts: Floats, classes: Ints, words: int, for_updates: bool = False
    ) -> tuple[Floats, Floats, Arrays]:
        standardiser = Standardiser.fit(percepts)
        x = standardiser.apply(percepts).astype(np.float64)
        with threads_for(len(x)):
            fitted = Discriminant.fit(
                x, classes, self.settings.shrinkage, with_precision=for_updates
            )
        weights, biases = against_rest(fitted.weights, words), against_rest(fitted.biases, words)

        typical = fitted.means @ weights.T + biases  # [classes, words]
        own = np.eye(len(typical), words) == 1
        high, low = typical[own].mean(), typical[~own].mean()
        gap = high - low if high - low > 1e-9 else 1.0
        statistics: Arrays = {}
        if fitted.precision is not None:
            precision = fitted.precision / np.outer(gap * standardiser.scale, standardiser.scale)
            statistics = Statistics.of(percepts, classes, precision, fitted.noise / gap).to_arrays()
        return *standardiser.to_raw(weights / gap, (biases - low) / gap), statistics


def against_rest(by_class: NDArray[Any], words: int) -> NDArray[Any]:
    """The words' rows, less the row for none of them or, without one, less their mean."""
    rest = by_class[words if len(by_class) > words else 0 :]
    return np.asarray(by_class[:words] - rest.mean(axis=0))


def keep_layer(
    lesson: Examples,
    words: Sequence[str],
    layer: NDArray[Any],
    context: Context,
    notes: Json | None = None,
) -> None:
    """`layer` is [words, dim + 1], with the biases last."""
    for word, row in zip(words, layer.astype(np.float32), strict=True):
        context.keep(word, {"weight": row[:-1], "bias": row[-1:]}, lesson.family_of(word), notes)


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
