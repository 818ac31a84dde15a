"""A word's own threshold, for a wanted recall or precision, from out-of-fold probabilities.

A new photo of a word is as likely to fall into any of the n + 1 gaps between n taught ones, so a
threshold that loses k - 1 of them keeps 1 - k / (n + 1) of new photos on average. Precision is
likewise counted as if one more claim had been wrong.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.types import Flags
from showtell.words.decisions.operators import FLOAT, Arithmetic, Value, hardmax

LOWEST = 1e-30
"""Above 0, which stands for no threshold, and within float32's range."""
HIGHEST = 1 - 1e-6


class Target(NamedTuple):
    measure: Literal["recall", "precision", "threshold"]
    value: float


class Curve(NamedTuple):
    """What each threshold gives, from the highest down."""

    thresholds: NDArray[Any]
    hits: NDArray[Any]
    claims: NDArray[Any]

    @classmethod
    def of(cls, chances: NDArray[Any], true: Flags) -> "Curve":
        thresholds, places = np.unique(-chances, return_inverse=True)
        hits, claims = np.bincount(places, true).cumsum(), np.bincount(places).cumsum()
        return cls(-thresholds, hits.astype(int), claims)


def choose(target: Target, chances: NDArray[Any], true: Flags, lost: int = 0) -> tuple[float, bool]:
    """The threshold, and whether the photos are enough to promise the target.

    `lost` counts more photos of the word, which no threshold could give it.
    """
    if target.measure == "threshold":
        return max(target.value, LOWEST), True
    if not true.any():
        return 0.0, False
    thresholds, hits, claims = Curve.of(chances, true)
    if target.measure == "recall":
        expected, gain = hits / (true.sum() + lost + 1), hits / claims
    else:
        expected, gain = hits / (claims + 1), hits / true.sum()
    reached = expected >= target.value - 1e-9
    (allowed,) = (reached if reached.any() else expected == expected.max()).nonzero()
    best = max(allowed, key=lambda at: (gain[at], hits[at] / claims[at], hits[at]))
    upper, lower = np.clip(np.append(thresholds, 0)[best : best + 2], LOWEST, HIGHEST)
    # Anywhere between two photos gives the same here: 0.5 if it can be, or halfway in log odds.
    odds = np.sqrt(upper / (1 - upper) * lower / (1 - lower))
    return 0.5 if lower < 0.5 <= upper else float(odds / (1 + odds)), bool(reached.any())


def decide(
    do: Arithmetic, chances: Value, words: Sequence[str], thresholds: Mapping[str, float]
) -> Value:
    """[n, words + 1], with 1 for the likeliest outcome, if any.

    A word that reaches its own threshold comes before those without one, and short of it is
    never chosen.
    """
    if not any(thresholds.values()):
        return hardmax(do, chances, len(words) + 1)
    own = np.array([*(thresholds.get(word, 0) for word in words), 0], np.float32)
    reached = do.op("Cast", do.op("GreaterOrEqual", chances, own), to=FLOAT)
    ranks = do.op("Add", chances, do.op("Mul", reached, np.float32(2) * (own > 0)))
    return do.op("Mul", hardmax(do, ranks, len(own)), reached)
