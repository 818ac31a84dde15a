import attrs
import pytest

from core import LearnerSpec, Wraps, match
from tests.toys import PERCEIVER, TASK

SCORER = LearnerSpec(name="scorer", summary="", target="")
QUIZZED = attrs.evolve(TASK, gives=("practice",), asks=("answer",))
BRIDGE = LearnerSpec(
    name="span", summary="", target="", takes=("practice",), answers=("answer",), wraps=Wraps()
)


def test_a_learner_that_takes_and_answers_all_fits_natively():
    fit = match(SCORER, TASK, PERCEIVER, [BRIDGE])
    assert (fit.fit, fit.bridge) == ("native", None)


def test_a_gap_is_bridged_by_name_or_refused_with_the_reason():
    assert match(SCORER, QUIZZED, PERCEIVER, [SCORER, BRIDGE]).bridge == "span"
    refusal = match(SCORER, QUIZZED, PERCEIVER)
    assert refusal.fit == "n/a"
    assert "teaches by practice" in refusal.why


@pytest.mark.parametrize(
    "bridge",
    [
        attrs.evolve(BRIDGE, modalities=("image",)),
        attrs.evolve(BRIDGE, wraps=Wraps(takes=("definitions",))),
        attrs.evolve(BRIDGE, wraps=Wraps(answers=("imagine",))),
        attrs.evolve(BRIDGE, answers=("score",)),
    ],
)
def test_a_bridge_must_fit_both_the_task_and_the_learner(bridge):
    assert match(SCORER, QUIZZED, PERCEIVER, [bridge]).fit == "n/a"


@pytest.mark.parametrize(
    ("learner", "perceiver", "why"),
    [
        (
            attrs.evolve(SCORER, needs_text=True),
            attrs.evolve(PERCEIVER, embeds_text=False),
            "tower",
        ),
        (attrs.evolve(SCORER, modalities=("image",)), PERCEIVER, "works on images"),
        (SCORER, attrs.evolve(PERCEIVER, takes="table"), "perceives tables"),
    ],
)
def test_no_bridge_mends_the_wrong_kind_of_object(learner, perceiver, why):
    fit = match(learner, QUIZZED, perceiver, [BRIDGE])
    assert fit.fit == "n/a"
    assert why in fit.why
