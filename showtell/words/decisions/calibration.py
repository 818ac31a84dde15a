"""From a family's raw scores to probabilities, by Platt's method extended to several words.

    p = softmax(scales · [raw, 0] + biases)

The last entry stands for "none of the words". It is impossible unless it was shown.
"""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core.types import Floats, Ints
from showtell.words.decisions.operators import Arithmetic, Value, softmax

IMPOSSIBLE = -1e30
BIAS_PENALTY = 1.0
SCALE_SPREAD, NONE_SPREAD = 0.2, 1.5
"""For scores that are logits: the prior's deviation of the log scale, and of none's bias."""
USUAL_SCALE = 0.85
"""The prior's scale once there are photos. Scores fitted to those are a little too sure."""


@attrs.frozen(eq=False)
class Calibration:
    scales: Floats
    biases: Floats
    """Both are [words + 1]."""

    @classmethod
    def fit(cls, raw: Floats, truth: Ints, *, balanced: bool) -> Self:
        """From out-of-fold scores [photos, words]. A truth of `words` means none of them.

        With `balanced`, how often a word was taught says nothing of how likely it is.
        """
        from scipy.optimize import minimize

        count, words = raw.shape
        outcomes = max(words, int(truth.max()) + 1)
        centre, spread = float(raw.mean()), float(raw.std()) or 1.0
        x = np.zeros((count, outcomes))
        x[:, :words] = (raw - centre) / spread
        # Targets short of certainty keep the scale finite where no photo is misjudged.
        # Platt's 1 / (count + 2) left validation draws of 30 and 100 photos underconfident.
        doubt = (count + 2) ** -1.5
        targets = np.where(np.eye(outcomes, dtype=bool)[truth], 1 - doubt, doubt / (outcomes - 1))
        shares = np.bincount(truth, minlength=outcomes)[truth] * outcomes / count
        weights = 1 / shares[:, None] if balanced else np.ones((count, 1))
        # The penalty keeps the words' biases together. Their level against "none" is free.
        together = np.zeros((outcomes, outcomes))
        together[:words, :words] = BIAS_PENALTY * (np.eye(words) - 1 / words)

        def loss(point: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            scale, biases = point[0], point[1:]
            p = softmax(scale * x + biases, axis=1)
            pull, error = together @ biases, weights * (p - targets)
            value = -(weights * targets * np.log(p + 1e-300)).sum() + biases @ pull / 2
            return value, np.append((error * x).sum(), error.sum(axis=0) + pull)

        bounds = [(0.01, None)] + [(None, None)] * outcomes
        start = np.append(1.0, np.zeros(outcomes))
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        scales = np.append(np.full(words, best[0] / spread), 0)
        biases = np.append(best[1:], IMPOSSIBLE)[: words + 1] - scales * centre
        return cls(scales.astype(np.float32), biases.astype(np.float32))

    @classmethod
    def of_logits(cls, raw: Floats, truth: Ints, *, none: bool, balanced: bool) -> Self:
        """For scores that are nearly calibrated already, with 0 for `none`, if it is possible.

        They stay as they are until the photos show otherwise, so there may be few, or no photos.
        """
        words = raw.shape[1]
        x = np.pad(raw.astype(np.float64), ((0, 0), (0, int(none))))
        is_none, targets = np.arange(x.shape[1]) == words, np.eye(x.shape[1])[truth]
        sizes = np.bincount(truth)
        weights = np.ones((len(x), 1))
        if balanced and len(x):
            weights = sizes[sizes > 0].mean() / sizes[truth, None]
        precision = 1 / np.square([SCALE_SPREAD, NONE_SPREAD])

        def loss(point: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            scaled = USUAL_SCALE * np.exp(point[0]) * x
            p = softmax(scaled + point[1] * is_none, axis=1)
            error = weights * (p - targets)
            value = (
                precision @ np.square(point) / 2 - (weights * targets * np.log(p + 1e-300)).sum()
            )
            return value, precision * point + [(error * scaled).sum(), error[:, is_none].sum()]

        best = np.zeros(2)
        if len(x):
            from scipy.optimize import minimize

            best = minimize(loss, best, jac=True, method="L-BFGS-B", bounds=[(-5, 3), (-30, 30)]).x
            best[0] += np.log(USUAL_SCALE)
        scales = np.append(np.full(words, np.exp(best[0])), 0)
        biases = np.append(np.zeros(words), best[1] if none else IMPOSSIBLE)
        return cls(scales.astype(np.float32), biases.astype(np.float32))

    @property
    def allows_none(self) -> bool:
        return bool(self.biases[-1] > IMPOSSIBLE / 2)

    def logits(self, do: Arithmetic, raw: Value, columns: list[int]) -> Value:
        """[n, words + 1], from the family's `columns` of `raw`."""
        # Any column will do for "none", as its scale is 0.
        own = do.op("Gather", raw, np.array([*columns, columns[0]], np.int64), axis=1)
        return do.op("Add", do.op("Mul", own, self.scales), self.biases)

    def probabilities(self, do: Arithmetic, raw: Value, columns: list[int]) -> Value:
        return do.op("Softmax", self.logits(do, raw, columns), axis=1)
