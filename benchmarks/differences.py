"""The paired difference between two sets of answers to the same items."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from benchmarks import metrics
from benchmarks.results import Result
from core import Marks

FEWEST_GROUPS = 10
"""Resampling fewer gives an interval that is far too narrow."""
FLIPS = 9999


@attrs.frozen
class Difference:
    mean: float
    interval: tuple[float, float] | None
    p: float
    """Two-sided, from flipping the sign of each group's difference at random."""
    groups: int
    seeds: int

    def __str__(self) -> str:
        """In points."""
        if self.interval is None:
            return f"{_points(self.mean)} (no interval from {self.groups} groups)"
        return "{} ({} to {})".format(*map(_points, (self.mean, *self.interval)))


def lead(
    ours: Sequence[Result], theirs: Sequence[Result], metric: str, over: str | None = None
) -> Difference | None:
    """The lead of `ours` on a metric, or over their metric `over`, in the seeds that both have.

    The caller vouches that runs of one seed were asked the same.
    """
    others = {result.seed: result for result in theirs}
    both = [
        (result.marks().get(metric), others[result.seed].marks().get(over or metric))
        for result in ours
        if result.seed in others
    ]
    return paired((one, other) for one, other in both if one and other)


def paired(seeds: Iterable[tuple[Marks, Marks]]) -> Difference | None:
    """A group is one draw across all the seeds, as each seed may ask the same of it."""
    values, groups = [], []
    for one, other in seeds:
        if len(one.values) == len(other.values):
            values.append(one.values.astype(np.float64) - other.values)
            groups.append(np.arange(len(one.values)) if one.groups is None else one.groups)
    if not values:
        return None
    numbers = np.unique(np.concatenate(groups), return_inverse=True)[1]
    marks = Marks(np.concatenate(values), numbers)
    totals, random = np.bincount(numbers, marks.values), np.random.default_rng(0)
    moved = totals[totals != 0]
    flipped = np.array(
        [moved @ (2 * random.integers(2, size=len(moved)) - 1) for _ in range(FLIPS)]
    )
    p = (1 + np.sum(np.abs(flipped) >= abs(moved.sum()) - 1e-9)) / (1 + FLIPS)
    interval = metrics.resampled(marks) if len(totals) >= FEWEST_GROUPS else None
    return Difference(metrics.mean(marks), interval, float(p), len(totals), len(values))


def _points(fraction: float) -> str:
    return f"{round(100 * fraction, 1) + 0:+.1f}"  # Adding 0 turns −0.0 into 0.0.
