import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.metrics import deviation, interval
from core import Marks


@pytest.mark.parametrize("right", [0, 37, 50])
def test_independent_items_get_wilsons_interval(right):
    expected = binomtest(right, 50).proportion_ci(method="wilson")
    assert interval(Marks(np.arange(50) < right)) == pytest.approx((expected.low, expected.high))


def test_copies_of_an_item_count_as_one():
    values, groups = np.repeat(np.arange(100) < 50, 20), np.repeat(np.arange(100), 20)
    # 0.5 ± 1.96 × √(0.25 / 100), and not √(0.25 / 2000)
    assert interval(Marks(values, groups)) == pytest.approx((0.402, 0.598), abs=0.012)


def test_a_perfect_score_on_groups_is_still_uncertain():
    low, high = interval(Marks(np.ones(40, bool), np.arange(40) // 4))
    assert low < 0.95
    assert high == 1


def test_a_difference_may_have_a_negative_interval():
    low, high = interval(Marks(np.repeat([-1, 0], 200)))
    assert (low, high) == pytest.approx((-0.549, -0.451), abs=0.01)


def test_the_deviation_is_between_the_runs_means():
    marks = Marks(np.array([1, 1, 1, 0, 0, 0]), runs=np.array([0, 0, 1, 1, 2, 2]))
    assert deviation(marks) == pytest.approx(0.5)
    assert deviation(Marks(marks.values)) is None
