import pytest

from core import Definitions, Question, Thing
from tests import tiny_models

TOLD = Definitions({"red": "red photo of a cube", "green": "green photo", "blue": "blue photo"})


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return str(tiny_models.tiny_llama(tmp_path_factory.mktemp("llama")))


@pytest.fixture
def prose():
    def question(text="Which is red?", options=("a red cube", "a blue cone", "green"), word="red"):
        options = [Thing(text=option) for option in options]
        return Question(kind="prose", words=(word, "general"), text=text, options=options)

    return question


@pytest.fixture
def read(start):
    """The scores that a new reader gives. `read.context` is that of the latest."""

    def scores(questions, **settings):
        learner, scores.context = start("reader", **settings)
        learner.learn(TOLD, scores.context)
        return learner.answer(questions, scores.context)

    return scores
