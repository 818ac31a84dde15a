"""Differences between two sets of answers to the same questions, with intervals by group."""

import itertools
from collections.abc import Sequence

import numpy as np

from benchmarks import metrics
from benchmarks.results import Result
from core import Marks, evenly_weighted

FEWEST_GROUPS = 10
"""Resampling fewer gives an interval that is far too narrow."""


def lead(ours: Sequence[Result], theirs: Sequence[Result], exam: str) -> str:
    """Points by which one learner leads another, over the seeds that both have."""
    others = {result.seed: result for result in theirs}
    both = [(result, others[result.seed]) for result in ours if result.seed in others]
    return _pooled([(_marks(one, exam), _marks(other, exam)) for one, other in both])


def gain(runs: Sequence[Result]) -> str:
    """Points on `paired` that a learner loses without the definitions."""
    return _pooled([(_marks(run, "paired"), _marks(run, "paired_withheld")) for run in runs])


def _marks(result: Result, exam: str) -> Marks:
    """Each question's mark, weighted so that every subset counts once, as it does in a table."""
    records = [r for r in result.predictions() if r["exam"].rpartition("_")[0] == exam]
    subsets = itertools.groupby(records, key=lambda record: record["exam"])
    parts = [np.array([record["right"] for record in own], np.float64) for _, own in subsets]
    values = np.concatenate(evenly_weighted(parts))
    groups = np.unique([f"{r['exam']} {r['group']}" for r in records], return_inverse=True)[1]
    return Marks(values, groups)


def _pooled(pairs: Sequence[tuple[Marks, Marks]]) -> str:
    if not pairs:
        return "not run"
    values, groups = [], []
    for number, (one, other) in enumerate(pairs):
        assert one.groups is not None
        values.append(one.values - other.values)
        groups.append(one.groups * len(pairs) + number)
    difference = Marks(np.concatenate(values), np.concatenate(groups))
    mean = f"{100 * metrics.mean(difference):+.1f}"
    if (count := len(np.unique(np.concatenate(groups)))) < FEWEST_GROUPS:
        return f"{mean} (no interval from {count} groups)"
    low, high = (100 * end for end in metrics.resampled(difference))
    return f"{mean} ({low:+.1f} to {high:+.1f})"
