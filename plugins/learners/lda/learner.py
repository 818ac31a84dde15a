"""Linear discriminant analysis of each family, on standardised features.

A family's words are Gaussians with equal priors and one covariance, shrunk towards a sphere:

    Σ = (1 − shrinkage) S + shrinkage (tr S / dim) I
    δₖ(x) = μₖᵀ Σ⁻¹ (x − μₖ / 2) + c / 2nₖ

The last term is not in the textbook. A mean of nₖ examples carries noise, which adds c / nₖ to
μₖᵀ Σ⁻¹ μₖ, where c is a new example's expected squared distance from its true mean. With many
features and few examples, that would count heavily against the rarer words.

Objects that have none of the family's words are one more class, against which the words are
scored. A word without a family is a family of one. Scores are scaled so that a family's examples
average 1 and its counter-examples 0, which makes them comparable across families.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from core import NO, YES, Context, Examples, Floats, LinearLearner
from plugins.learners.standardisation import Standardiser

FEW_ROWS = 1_000

_thread_pools = cache(ThreadpoolController)


@attrs.frozen
class LdaSettings:
    shrinkage: float = attrs.field(
        default=0.25, validator=[attrs.validators.gt(0), attrs.validators.le(1)]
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
            # On small systems threads gain nothing, and on a busy machine they wait for each other.
            with _thread_pools().limit(
                limits=1 if rows.sum() < FEW_ROWS else None, user_api="blas"
            ):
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
        sizes, own_class = classes.sum(axis=0), classes.argmax(axis=1)
        means = classes.T.astype(np.float64) @ x / sizes[:, None]
        weights, noise = self._solve(x - means[own_class], means, sizes[own_class])
        biases = (noise / sizes - (weights * means).sum(axis=1)) / 2
        against = slice(words if len(means) > words else 0, None)
        weights = weights[:words] - weights[against].mean(axis=0)
        biases = biases[:words] - biases[against].mean()

        typical = means @ weights.T + biases  # [classes, words]
        own = np.eye(len(means), words) == 1
        high, low = typical[own].mean(), typical[~own].mean()
        gap = high - low if high - low > 1e-9 else 1.0
        return standardiser.to_raw(weights / gap, (biases - low) / gap)

    def _solve(
        self, residuals: NDArray[Any], means: NDArray[Any], class_sizes: NDArray[Any]
    ) -> tuple[NDArray[Any], float]:
        """Σ⁻¹ μₖ for each class, and c, both up to one factor."""
        rows, dim = residuals.shape
        shrinkage = self.settings.shrinkage
        spread = np.square(residuals).sum() / dim
        if spread < 1e-9:
            return means, 0.0
        factor = max(1 - shrinkage, 1e-9) / (shrinkage * spread)
        r = residuals * np.sqrt(factor)  # Σ ∝ I + rᵀr
        if rows < dim:  # Woodbury's identity gives the smaller system.
            inverse = np.linalg.inv(r @ r.T + np.eye(rows))
            weights, leverage = means - means @ r.T @ inverse @ r, 1 - np.diag(inverse)
        else:
            inverse = np.linalg.inv(r.T @ r + np.eye(dim))
            weights, leverage = means @ inverse, (r @ inverse * r).sum(axis=1)
        # Sherman and Morrison's formula gives each row's distance as if it had been left out.
        shared = class_sizes > 1
        h = leverage[shared] * class_sizes[shared] / (class_sizes[shared] - 1)
        return weights, float(np.mean(h / (1 - h)) / factor)
