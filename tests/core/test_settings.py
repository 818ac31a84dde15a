from typing import Any, Literal

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import UsageError
from core.settings import parse_assignments, structure, unstructure


@attrs.frozen
class Knobs:
    steps: int = attrs.field(default=1, validator=attrs.validators.ge(1))
    rate: float = 0.1
    shuffle_labels: bool = False
    model: str = "a"
    size: int | None = None
    fit: Literal["pad", "squash"] | None = None
    layers: tuple[int, ...] = ()
    inner: dict[str, Any] = attrs.field(factory=dict)


def from_flags(*flags):
    return structure(Knobs, parse_assignments(flags, ["learner"])["learner"], "toy")


def test_text_becomes_each_settings_own_type():
    knobs = from_flags(
        "learner.steps=12",
        "learner.rate=1e-3",
        "learner.shuffle-labels=False",
        "learner.model=org/a=b.c",
        "learner.size=none",
        "learner.fit = pad",
        "learner.layers=3, 6",
        "learner.inner.alpha=2",
    )
    assert knobs == Knobs(12, 0.001, False, "org/a=b.c", None, "pad", (3, 6), {"alpha": "2"})


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("learner.stpes=3", "Did you mean 'steps'"),
        ("lerner.steps=3", "Did you mean 'learner'"),
        ("steps=3", "Write learner.steps"),
        ("learner.steps", "has no value"),
        ("learner.steps=1.5", "whole number"),
        ("learner.steps=0", "'steps' must be >= 1"),
        ("learner.rate=nan", "finite"),
        ("learner.shuffle_labels=maybe", "true or false"),
        ("learner.fit=crop", "choose from pad, squash"),
        ("learner.layers=1,x", "whole number"),
        ("learner.model.name=x", "one value"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_fix(flag, message):
    with pytest.raises(UsageError, match=message):
        from_flags(flag)


@given(
    st.builds(
        Knobs,
        steps=st.integers(1),
        rate=st.floats(allow_nan=False, allow_infinity=False),
        shuffle_labels=st.booleans(),
        model=st.text(),
        size=st.none() | st.integers(),
        layers=st.lists(st.integers()).map(tuple),
    )
)
def test_stored_settings_read_back_the_same(knobs):
    assert structure(Knobs, unstructure(knobs), "toy") == knobs


@given(st.sampled_from(list(attrs.fields_dict(Knobs))), st.text())
def test_any_text_gives_settings_or_a_usage_error(key, text):
    try:
        knobs = from_flags(f"learner.{key}={text}")
    except UsageError as error:
        refusal = str(error)
    else:
        refusal = key
        assert attrs.evolve(knobs, **{key: getattr(Knobs(), key)}) == Knobs()
    assert key in refusal
