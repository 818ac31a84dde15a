"""How much each of several classifiers counts, by stacking (Wolpert, 1992).

The factors maximise the likelihood of each example's class when that example is left out, under a
log-normal prior about 1, which decides while the examples are few. That is done with all the
classifiers, and again with the last alone. The two are averaged by their posterior odds.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.types import Ints

SHARED_SPREAD, OWN_SPREAD = 0.2, 0.4
"""The prior's deviation of all the factors' logarithms together, and of each one's apart."""
LOG_ODDS = 0.5
"""That the others are of use, before any example is seen."""
ALONE = 2.0
"""The prior's factor for the last classifier, when it has no help."""
WRONG_LABELS = 0.01


def stack(held_out: NDArray[Any], classes: Ints) -> NDArray[Any]:
    """[classifiers], from their logits [rows, classes, classifiers]."""
    from scipy.special import expit

    every, loss = _most_likely(held_out, classes)
    last, loss_alone = _most_likely(ALONE * held_out[..., -1:], classes)
    trust = expit(LOG_ODDS + loss_alone - loss)
    return np.asarray(trust * every + (1 - trust) * np.pad(ALONE * last, (len(every) - 1, 0)))


def _most_likely(held_out: NDArray[Any], classes: Ints) -> tuple[NDArray[Any], float]:
    """The factors, and their negative log posterior."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    rows, count, classifiers = held_out.shape
    own = np.arange(rows), classes
    precision = np.linalg.inv(SHARED_SPREAD**2 + OWN_SPREAD**2 * np.eye(classifiers))

    def loss(logs: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        factors, pull = np.exp(logs), precision @ logs
        p = softmax(held_out @ factors, axis=1)
        right = (1 - WRONG_LABELS) * p[own]
        likelihood = right + WRONG_LABELS / count
        slope = (right / likelihood) @ (held_out[own] - (p[:, None] @ held_out)[:, 0])
        return pull @ logs / 2 - np.log(likelihood).sum(), pull - slope * factors

    start, bounds = np.full(classifiers, -1.0), [(-9, 4)] * classifiers
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return np.exp(best.x), float(best.fun)
