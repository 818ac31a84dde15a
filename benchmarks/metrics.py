"""From marks to figures: means, 95% intervals, and deviations between runs."""

from statistics import NormalDist

import numpy as np

from core import Marks

CONFIDENCE = 0.95
RESAMPLES = 2000


def mean(marks: Marks) -> float:
    return float(np.mean(marks.values, dtype=np.float64))


def interval(marks: Marks) -> tuple[float, float]:
    """A bootstrap over the groups, widened to Wilson's interval where the marks are right or wrong.

    Resampling alone would give a perfect score an interval of no width.
    """
    values = np.asarray(marks.values, np.float64)
    binary = bool(np.isin(values, (0, 1)).all())
    if binary and marks.groups is None:
        return wilson(values.sum(), len(values))
    low, high = resampled(marks)
    if binary:
        floor, ceiling = wilson(values.sum(), len(values))
        return min(low, floor), max(high, ceiling)
    return low, high


def wilson(right: float, count: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (right + z**2 / 2) / (count + z**2)
    half = z * (right * (count - right) / count + z**2 / 4) ** 0.5 / (count + z**2)
    low = 0.0 if right == 0 else float(centre - half)
    return low, 1.0 if right == count else float(centre + half)


def deviation(marks: Marks) -> float | None:
    """The standard deviation of the runs' means, where there are several runs."""
    if marks.runs is None or len(runs := np.unique(marks.runs)) < 2:
        return None
    return float(np.std([mean(marks.where(marks.runs == run)) for run in runs], ddof=1))


def resampled(marks: Marks) -> tuple[float, float]:
    """The bootstrap's interval alone."""
    labels = np.arange(len(marks.values)) if marks.groups is None else marks.groups
    groups = np.unique(labels, return_inverse=True)[1]
    totals, sizes = np.bincount(groups, np.asarray(marks.values, np.float64)), np.bincount(groups)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    means = [totals[draw].sum() / sizes[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
