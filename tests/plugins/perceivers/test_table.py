import numpy as np
import pytest

from core import UnreadableObject
from plugins.perceivers.table import TABLE


def test_a_rows_features_depend_on_its_cells_and_not_on_their_order_or_other_rows():
    table = TABLE.create()
    rows = [
        {"legs": 2, "color": "red"},
        {"legs": 2, "color": "blue"},
        {"legs": "2", "color": "red"},
    ]
    features = table.perceive(rows)
    np.testing.assert_array_equal(features[0], table.perceive([{"color": "red", "legs": 2.0}])[0])
    assert len(np.unique(features, axis=0)) == 3


def test_a_linear_learner_can_tell_thresholds_and_categories_on_unseen_rows():
    random = np.random.default_rng(0)
    sizes, colours = random.integers(10, 101, 900), random.choice(["red", "green", "blue"], 900)
    rows = [{"size": int(s), "color": str(c)} for s, c in zip(sizes, colours, strict=True)]
    features = TABLE.create().perceive(rows)
    truths = np.column_stack([sizes > 45, sizes == 70, colours == "red"])
    weights = np.linalg.lstsq(features[:700], truths[:700].astype(float))[0]
    np.testing.assert_array_equal(features[700:] @ weights > 0.5, truths[700:])


@pytest.mark.parametrize(
    ("thing", "message"),
    [({"size": float("nan")}, "'size'"), ({"size": None}, "'size'"), ("a text", "not a row")],
)
def test_what_is_not_a_row_of_text_and_numbers_is_refused(thing, message):
    with pytest.raises(UnreadableObject, match=message):
        TABLE.create().perceive([thing])
