import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou, nms

from core.boxes import average_precision, inside, match_boxes, overlaps, suppress_overlaps


def some_boxes(random, count):
    starts = random.uniform(0, 20, (count, 2))
    return np.hstack([starts, starts + random.uniform(5, 20, (count, 2))])


@given(st.integers(0, 1000), st.integers(0, 40))
def test_overlap_and_its_suppression_are_torchvisions(seed, count):
    random = np.random.default_rng(seed)
    boxes, scores = some_boxes(random, count), random.random(count)
    theirs = torch.from_numpy(boxes)
    np.testing.assert_allclose(overlaps(boxes, boxes), box_iou(theirs, theirs), atol=1e-9)
    kept = nms(theirs, torch.from_numpy(scores), 0.5).tolist()
    assert suppress_overlaps(boxes, scores).tolist() == kept
    assert suppress_overlaps(boxes, scores, 0.5).tolist() == [k for k in kept if scores[k] > 0.5]


def test_a_true_box_is_found_only_once():
    true = np.array([[0, 0, 10, 10], [20, 0, 30, 10]])
    found = np.array([[0, 0, 10, 9], [0, 0, 10, 10], [20, 0, 24, 10], [20, 0, 25, 10]])
    assert match_boxes(found, true).tolist() == [True, False, False, True]


def test_a_box_is_inside_another_if_half_of_it_is():
    boxes = np.array([[1, 1, 2, 2], [5, 0, 15, 10], [6, 0, 16, 10]])
    assert inside(boxes, np.array([[0, 0, 10, 10]])).tolist() == [True, True, False]


def test_average_precision_by_hand():
    # Recalls up to 1/4 have a precision of 1, those up to 1/2 have 2/3, and the rest are not met.
    hits = np.array([True, True, False])
    assert average_precision([0.1, 0.9, 0.5], hits, 4) == pytest.approx((26 + 25 * 2 / 3) / 101)
    assert average_precision([], np.zeros(0, bool), 4) == 0
