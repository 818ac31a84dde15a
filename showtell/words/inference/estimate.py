"""Figures with intervals: an inspection's mistakes, and a folder's accuracy from a random sample.

Any start of a random draw is a fair sample, so a person may stop halfway. Rows that they picked
out, such as only the wrong ones, are not. The interval is Clopper and Pearson's, and allows for a
row that was passed over to be right or wrong.
"""

from collections.abc import Sequence

import numpy as np

from core import Floats, Progress
from core.types import Flags
from showtell.words.decisions.thresholds import Curve
from showtell.words.results import Estimate, Inspection, Rate

CONFIDENCE = 0.95
FEWEST_CHECKED = 5
MOST_PASSED_OVER = 0.1


def estimate(sample: Sequence[bool | None], progress: Progress) -> Estimate | None:
    """`sample` says, in the order drawn, whether each guess was right, or None if unchecked."""
    if not sample:
        return None
    unknown = np.array([one is None for one in sample])
    lengths, gaps = np.arange(1, len(sample) + 1), unknown.cumsum()
    fair = ~unknown & (gaps <= MOST_PASSED_OVER * lengths) & (lengths - gaps >= FEWEST_CHECKED)
    if not fair.any():
        progress.warn(
            "This random sample gives no accuracy yet. Check its rows in the order that they were "
            "written, skip none, and mark the right ones too."
        )
        return None
    drawn = int(lengths[fair][-1])
    right, passed = sample[:drawn].count(True), sample[:drawn].count(None)
    return Estimate(
        photos=drawn - passed,
        accuracy=right / (drawn - passed),
        low=_rate(right, drawn).low,
        high=_rate(right + passed, drawn).high,
    )


def inspection(good: Flags, passed: Flags, anomalies: Floats) -> Inspection:
    goods, defects = int(good.sum()), int((~good).sum())
    auroc, points = None, []
    if goods and defects:
        _, hits, claims = Curve.of(anomalies, ~good)
        rejected, caught = np.append(0, claims - hits) / goods, np.append(0, hits) / defects
        auroc = round(float(np.diff(rejected) @ (caught[1:] + caught[:-1]) / 2), 4)
        points = [(x, y) for x, y in np.stack([rejected, 1 - caught], axis=1).round(4).tolist()]
    return Inspection(
        missed=_rate(int((passed & ~good).sum()), defects),
        rejected=_rate(int((good & ~passed).sum()), goods),
        auroc=auroc,
        curve=points,
    )


def _rate(count: int, of: int) -> Rate:
    from scipy.stats import binomtest

    low, high = binomtest(count, of).proportion_ci(CONFIDENCE) if of else (0, 1)
    return Rate(count, of, float(low), float(high))
