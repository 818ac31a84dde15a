"""A folder's accuracy, from the checked rows of a random sample of its guesses.

Any start of a random draw is a fair sample, so a person may stop halfway. Rows that they picked
out, such as only the wrong ones, are not. The interval is Clopper and Pearson's, and allows for a
row that was passed over to be right or wrong.
"""

from collections.abc import Sequence

import numpy as np

from core import Progress
from showtell.words.results import Estimate

CONFIDENCE = 0.95
FEWEST_CHECKED = 5
MOST_PASSED_OVER = 0.1


def estimate(sample: Sequence[bool | None], progress: Progress) -> Estimate | None:
    """`sample` says, in the order drawn, whether each guess was right, or None if unchecked."""
    if not sample:
        return None
    from scipy.stats import binomtest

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
        low=float(binomtest(right, drawn).proportion_ci(CONFIDENCE).low),
        high=float(binomtest(right + passed, drawn).proportion_ci(CONFIDENCE).high),
    )
