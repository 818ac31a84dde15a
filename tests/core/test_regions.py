import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from core import Regions

SHAPES = st.tuples(st.integers(0, 5), st.integers(1, 5))


@given(arrays(np.float32, SHAPES, elements=st.floats(-60000, 60000, width=32)))
def test_regions_come_back_from_one_finite_vector_of_half_the_size(features):
    boxes = np.arange(4 * len(features), dtype=np.float32).reshape(-1, 4) + 0.123
    vector = Regions(size=(16001, 3), boxes=boxes, features=features).pack()
    assert vector.dtype == np.float32
    assert np.isfinite(vector).all()
    assert len(vector) <= 5 + boxes.size + features.size / 2
    back = Regions.unpack(np.frombuffer(vector.tobytes(), "<f4"))
    assert back.size == (16001, 3)
    np.testing.assert_array_equal(back.boxes, boxes)
    np.testing.assert_allclose(back.features, features, rtol=5e-4, atol=1e-7)
