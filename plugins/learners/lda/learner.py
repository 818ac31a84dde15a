"""Linear discriminant analysis of each family, on standardised features.

A family's words are Gaussians with equal priors and one covariance, shrunk towards a sphere:

    Σ = (1 − shrinkage) S + shrinkage (tr S / dim) I        δₖ(x) = μₖᵀ Σ⁻¹ (x − μₖ / 2)

Objects that have none of the family's words are one more class, against which the words are
scored. A word without a family is a family of one. Scores are scaled so that a family's examples
average 1 and its counter-examples 0, which makes them comparable across families.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import NO, YES, Context, Examples, Floats, LinearLearner
from plugins.learners.standardising import Standardiser


@attrs.frozen
class LdaSettings:
    shrinkage: float = attrs.field(
        default=0.5, validator=[attrs.validators.gt(0), attrs.validators.le(1)]
    )


class Lda(LinearLearner):
    settings: LdaSettings

    def fit(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> tuple[Floats, Floats]:
        families: dict[str | int, list[int]] = {}
        for index, word in enumerate(words):
            families.setdefault(lesson.family_of(word) or index, []).append(index)
        weights = np.empty((len(words), lesson.percepts.shape[1]), np.float32)
        biases = np.empty(len(words), np.float32)
        for members in families.values():
            labels = lesson.labels[:, [lesson.words.index(words[index]) for index in members]]
            rest = (labels == NO).all(axis=1)
            classes = np.column_stack([labels == YES, rest]) if rest.any() else labels == YES
            rows = classes.any(axis=1)
            weights[members], biases[members] = self._fit_family(
                lesson.percepts[rows], classes[rows], len(members)
            )
        return weights, biases

    def _fit_family(
        self, percepts: Floats, classes: NDArray[np.bool_], words: int
    ) -> tuple[Floats, Floats]:
        """`classes` is [rows, words], with one more column if some rows have none of them."""
        standardiser = Standardiser.fit(percepts)
        x = standardiser.apply(percepts).astype(np.float64)
        means = classes.T @ x / classes.sum(axis=0)[:, None]
        weights = self._solve(x - means[classes.argmax(axis=1)], means)
        biases = -(weights * means).sum(axis=1) / 2
        against = slice(words if len(means) > words else 0, None)
        weights = weights[:words] - weights[against].mean(axis=0)
        biases = biases[:words] - biases[against].mean()

        typical = means @ weights.T + biases  # [classes, words]
        own = np.eye(*typical.shape, dtype=bool)
        high, low = typical[own].mean(), typical[~own].mean()
        gap = high - low if high - low > 1e-9 else 1.0
        return standardiser.to_raw(weights / gap, (biases - low) / gap)

    def _solve(self, residuals: NDArray[Any], means: NDArray[Any]) -> NDArray[Any]:
        """Σ⁻¹ μₖ for each class, up to one factor."""
        rows, dim = residuals.shape
        shrinkage = self.settings.shrinkage
        spread = np.square(residuals).sum() / dim
        if spread < 1e-9:
            return means
        r = residuals * np.sqrt((1 - shrinkage) / (shrinkage * spread))  # Σ ∝ I + rᵀr
        if rows < dim:  # Woodbury's identity gives the smaller system.
            return means - np.linalg.solve(r @ r.T + np.eye(rows), r @ means.T).T @ r
        return np.linalg.solve(r.T @ r + np.eye(dim), means.T).T
