import pytest

from core import Definitions, Question, ShowtellError, Thing
from tests import tiny_models

TOLD = Definitions({colour: f"{colour} photo" for colour in ("red", "green", "blue")})


def prose(text, options=("a red cube", "a blue cone", "green")):
    options = [Thing(text=option) for option in options]
    return Question(kind="prose", words=("red", "general"), text=text, options=options)


def test_reader_reverses_its_scores_for_which_is_not(start, tmp_path):
    learner, context = start("reader", model=str(tiny_models.tiny_gpt(tmp_path)))
    learner.learn(TOLD, context)
    plain, negated = learner.answer([prose("Which is red?"), prose("Which is not red?")], context)
    assert len(set(plain)) == 3
    assert negated == pytest.approx(-plain, abs=1e-6)


def test_reader_refuses_an_over_long_question(start, tmp_path):
    learner, context = start("reader", model=str(tiny_models.tiny_gpt(tmp_path, positions=16)))
    learner.learn(TOLD, context)
    with pytest.raises(ShowtellError, match="reads 14"):
        learner.answer([prose("Which is red?")], context)
