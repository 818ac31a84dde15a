"""Correcting the names' scores a little with each label, and when to trust a discriminant instead.

People mostly label the photos that were guessed wrong. A discriminant takes those for typical, and
stacking finds that the names fail on every one, so a few right labels can ruin both. Logistic
regression with its prior at the names' weights has neither fault: each label moves the scores by a
bounded amount, most of all near its photo, and only until that photo is right.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from core.types import Ints

Array: TypeAlias = NDArray[Any]

SPREAD, BIAS_SPREAD = 16.0, 0.3
"""The prior's variance of the change in a logit: by a typical photo's features, and for all."""
LONE_BIAS_SPREAD = 1.0
"""Where one word stands against "none", whose name says little."""
LIBRARY_SHARE = 0.4
"""Of SPREAD, where a library shows what a typical photo is. Its kinds then lie further apart."""
HALF_TRUSTED, VARIED_WORDS = 12, 8
"""Without a library, the labelled photos must show what is typical. They count for half when they
are this many, and in full only when they are spread over this many words, or over all."""
STEPS = 30

FAIR_FROM, FAIR_AT = 0.25, 0.6
"""A sample in which the names are right this often was not picked for being guessed wrong."""
FEW_LABELS, MANY_LABELS = 24, (100, 500)
"""The discriminant has its full say from the first if they are fair, and over the second anyway."""
FAR_OFF = (2.5, 5.0)
"""Logits by which a wrong name leads. An ordinary mistake is nearer than the first."""


def corrected(prior: Array, x: Array, classes: Ints, library: Array, *, lone: bool) -> Array:
    """[classes, dim + 1] weights with the biases last, as `prior` is."""
    from scipy.special import softmax

    if not len(x):
        return prior
    count = len(prior)
    # A word with many labels must not pull the centre to itself.
    weights = np.bincount(classes)[classes] ** -0.5
    weights /= weights.sum()
    if len(library):
        centre, trust, variety = library.mean(axis=0), LIBRARY_SHARE, 2 / 3
        variance = np.square(library - centre).sum(axis=1).mean()
    else:
        centre, others = weights @ x, float(1 / (weights @ weights) - 1)
        variance = weights @ np.square(x - centre).sum(axis=1) * (others + 1) / max(others, 1e-9)
        words = 1 / float(np.square(np.bincount(classes, weights)).sum())
        variety = min(words / min(count, VARIED_WORDS), 1)
        trust = variety * others / (others + HALF_TRUSTED)
    scale = trust * SPREAD / max(variance, 1e-9)
    bias = LONE_BIAS_SPREAD if lone else variety * BIAS_SPREAD
    centred = x - centre
    kernel, start = scale * centred @ centred.T + bias, logits(prior, x)

    # The dual problem, by Böhning's bound on the Hessian, with Nesterov's momentum.
    step, wanted = np.linalg.inv(np.eye(len(x)) + kernel / 2), np.eye(count)[classes]
    dual = before = np.zeros_like(wanted)
    for number in range(STEPS):
        ahead, before = dual + number / (number + 3) * (dual - before), dual
        dual = ahead + step @ (wanted - softmax(start + kernel @ ahead, axis=1) - ahead)
    change = scale * dual.T @ centred
    return np.asarray(prior + np.column_stack([change, bias * dual.sum(axis=0) - change @ centre]))


def discriminant_share(prior: Array, x: Array, classes: Ints) -> float:
    """From 0 to 1, and by small steps, as the labels come to show what each word is really like.

    They do if they cover the words and are a fair sample, or if they show the names to be useless.
    """
    from scipy.special import logsumexp

    if not len(x):
        return 0.0
    count, sizes = len(prior), np.bincount(classes, minlength=len(prior))
    scores = logits(prior, x)
    own, best = scores[np.arange(len(x)), classes], scores.max(axis=1)
    fair = _ramp((own == best).mean(), FAIR_FROM, FAIR_AT) * min(len(x) / FEW_LABELS, 1)
    useless = _ramp(np.median(best - own), *FAR_OFF)
    if count > 3 and (wrong := own < best).any():
        # After an ordinary mistake the label is among the names' next best. With useless names it
        # is no likelier than any of the others.
        rest = np.where(scores < best[:, None], scores, -np.inf)[wrong]
        evidence = own[wrong] - logsumexp(rest, axis=1) + np.log(count - 1)
        useless = max(useless, _ramp(-evidence.sum() / len(x), 0, 0.3))
    covered = [np.minimum(sizes / enough, 1).mean() for enough in (2, 5)]
    return max(fair * covered[0] ** 2, useless * covered[1] ** 3, _ramp(len(x), *MANY_LABELS))


def logits(layer: Array, x: Array) -> Array:
    return np.asarray(x @ layer[:, :-1].T.astype(x.dtype) + layer[:, -1])


def _ramp(value: float, start: float, end: float) -> float:
    return float(np.clip((value - start) / (end - start), 0, 1))
