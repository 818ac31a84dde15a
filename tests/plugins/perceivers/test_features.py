import numpy as np
import pytest

from core import UnreadableObject, UsageError
from plugins.perceivers.specs import FEATURES
from tests.pictures import picture


def test_rows_of_any_kind_of_number_come_back_as_float32():
    given = FEATURES.create().perceive([np.array([1, 2]), np.array([0.5, -3], np.float16)])
    assert (given.dtype, given.tolist()) == (np.float32, [[1, 2], [0.5, -3]])


def test_features_of_two_names_are_in_two_spaces():
    assert FEATURES.create({"name": "a"}).space != FEATURES.create({"name": "b"}).space


def test_a_photo_is_refused_with_the_reason(tmp_path):
    for photo in (picture(8, 8), tmp_path / "a.jpg"):
        with pytest.raises(UsageError, match="no model to look at a photo"):
            FEATURES.create().perceive([photo])


@pytest.mark.parametrize("row", [[], [np.nan], [1e300]])
def test_a_row_that_float32_cannot_hold_is_unreadable(row):
    with pytest.raises(UnreadableObject):
        FEATURES.create().perceive([np.array(row)])


def test_rows_of_two_lengths_are_refused():
    with pytest.raises(UsageError, match="2 features and some have 3"):
        FEATURES.create().perceive([np.ones(2), np.ones(3)])
