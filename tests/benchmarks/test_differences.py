import numpy as np
import pytest

from benchmarks.differences import paired
from core import Marks
from plugins.tasks.licon.metrics import mean_over


def marks(values, groups=None):
    return Marks(np.array(values, bool), np.arange(len(values)) if groups is None else groups)


def test_p_is_the_exact_sign_tests_when_each_item_is_its_own_group():
    found = paired([(marks([1] * 9 + [0] + [1] * 10), marks([0] * 9 + [1] + [1] * 10))])
    assert found.mean == pytest.approx(0.4)
    assert found.p == pytest.approx(22 / 1024, abs=0.005)
    assert 0 < found.interval[0] < 0.4 < found.interval[1]


def test_seeds_that_repeat_the_same_answers_add_no_evidence():
    pair = marks([1, 1, 1, 0] * 5), marks([0, 0, 1, 1] * 5)
    one, three = paired([pair]), paired([pair] * 3)
    assert (three.interval, three.p, three.seeds) == (one.interval, one.p, 3)


def test_near_copies_count_as_one_and_few_groups_get_no_interval():
    groups = np.arange(100) // 50
    found = paired([(marks([1] * 100, groups), marks([0] * 100, groups))])
    assert str(found) == "+100.0 (no interval from 2 groups)"
    assert found.p == pytest.approx(0.5, abs=0.02)


def test_a_lead_counts_each_subset_once_whatever_its_size():
    ours, theirs = (mean_over([marks([right] * 2), marks([1] * 8)]) for right in (1, 0))
    assert str(paired([(ours, theirs)])) == "+50.0 (+50.0 to +50.0)"
