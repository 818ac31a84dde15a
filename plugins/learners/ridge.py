"""Ridge regression from standardised features to each word's yes (1) or no (0).

It is closed-form, and fits a word from the latest lesson that shows it.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from core import UNLABELLED, Context, Examples, Floats, LinearLearner
from plugins.support.standardisation import Standardiser


@attrs.frozen
class RidgeSettings:
    alpha: float = attrs.field(default=100.0, validator=attrs.validators.gt(0))
    """The penalty on the weights' size."""


class Ridge(LinearLearner):
    settings: RidgeSettings

    def fit(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> tuple[Floats, Floats]:
        labels = lesson.columns(words)
        weights = np.empty((len(words), lesson.percepts.shape[1]), np.float32)
        biases = np.empty(len(words), np.float32)
        # Words that are labelled on the same rows share one solve.
        alike: dict[bytes, list[int]] = {}
        for column, labelled in enumerate((labels != UNLABELLED).T):
            alike.setdefault(labelled.tobytes(), []).append(column)
        for columns in alike.values():
            rows = labels[:, columns[0]] != UNLABELLED
            weights[columns], biases[columns] = self._solve(
                lesson.percepts[rows], labels[np.ix_(rows, columns)].astype(np.float32)
            )
        return weights, biases

    def _solve(self, percepts: Floats, targets: Floats) -> tuple[Floats, Floats]:
        standardiser = Standardiser.fit(percepts)
        x = standardiser.apply(percepts).astype(np.float64)
        y = targets - targets.mean(axis=0)
        penalty = self.settings.alpha * np.eye(min(x.shape))
        if len(x) < x.shape[1]:  # With fewer rows than features, the dual is the smaller system.
            weights = x.T @ np.linalg.solve(x @ x.T + penalty, y)
        else:
            weights = np.linalg.solve(x.T @ x + penalty, x.T @ y)
        return standardiser.to_raw(weights.T, targets.mean(axis=0))
