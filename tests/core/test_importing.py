import sys

import numpy as np
import pytest

from core import Registry, ShowtellError, UsageError

SOURCE = """
import pathlib
import numpy as np
from core import LearnerSpec, LinearLearner, Perceiver

pathlib.Path(__file__).with_name("ran").touch()

class Means(LinearLearner):
    '''The difference of two means.'''
    def fit(self, lesson, words, context):
        return np.ones((len(words), lesson.percepts.shape[1])), np.zeros(len(words))

class Ones(Perceiver):
    space = {"model": "ones"}
    def perceive(self, objects):
        return np.ones((len(objects), 2), np.float32)

class Unfinished(LinearLearner):
    pass

READER = LearnerSpec(name="x", summary="", target="my_idea:Means", needs_text=True)
"""


def new_process(monkeypatch, folder):
    """A registry that has imported nothing, in `folder`."""
    sys.modules.pop("my_idea", None)
    sys.path[:] = [entry for entry in sys.path if entry and "idea" not in entry.rpartition("/")[2]]
    (folder / "ran").unlink(missing_ok=True)
    monkeypatch.chdir(folder)
    return Registry([])


@pytest.fixture
def ideas(tmp_path, monkeypatch):
    """Two folders, each with a module of the same name."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("SHOWTELL_TRUST", raising=False)
    for name in ("my-ideas", "their-ideas"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "my_idea.py").write_text(SOURCE)
    yield tmp_path / "my-ideas", tmp_path / "their-ideas"
    sys.modules.pop("my_idea", None)


def test_a_class_in_the_working_directory_is_a_plugin_on_request(ideas, monkeypatch):
    registry = new_process(monkeypatch, ideas[0])
    learner = registry.learners.requested("my_idea:Means")
    assert (learner.summary, learner.answers) == ("The difference of two means.", ("score",))
    assert registry.learners["my_idea:Means"] is learner
    perceiver = registry.perceivers.requested("my_idea:Ones")
    assert not perceiver.embeds_text
    np.testing.assert_array_equal(perceiver.create().perceive(["a"]), [[1, 1]])
    assert not list(registry.learners)


def test_a_spec_may_be_named_in_place_of_a_class(ideas, monkeypatch):
    spec = new_process(monkeypatch, ideas[0]).learners.requested("my_idea:READER")
    assert (spec.name, spec.needs_text, spec.load().__name__) == ("my_idea:READER", True, "Means")


def test_a_name_from_a_file_runs_nothing_until_it_is_trusted(ideas, monkeypatch):
    registry = new_process(monkeypatch, ideas[0])
    with pytest.raises(ShowtellError, match=r"my_idea\.py.*SHOWTELL_TRUST=my_idea:Means"):
        registry.learners["my_idea:Means"]
    assert not (ideas[0] / "ran").exists()
    assert str(ideas[0]) not in sys.path
    monkeypatch.setenv("SHOWTELL_TRUST", "other:Class, my_idea:Means")
    assert registry.learners["my_idea:Means"].load().__name__ == "Means"
    assert (ideas[0] / "ran").exists()


def test_a_request_is_remembered_for_that_class_in_that_file_alone(ideas, monkeypatch):
    mine, theirs = ideas
    new_process(monkeypatch, mine).learners.requested("my_idea:Means")
    assert new_process(monkeypatch, mine).learners["my_idea:Means"].load().__name__ == "Means"
    for folder, name in ((mine, "my_idea:READER"), (theirs, "my_idea:Means")):
        with pytest.raises(ShowtellError, match="It was not run"):
            new_process(monkeypatch, folder).learners[name]
        assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my_idea.py:Means", "write ideas.mine:Mine"),
        ("sub/my_idea:Means", "not written as module:Class"),
        ("my_idae:Means", "neither installed nor in"),
        ("my_idea:Mean", "has no attribute 'Mean'"),
        ("my_idea:Ones", "not a subclass of core.ConceptLearner"),
        ("my_idea:Unfinished", "has no fit"),
    ],
)
def test_a_wrong_name_gets_its_cause(ideas, monkeypatch, name, message):
    with pytest.raises(UsageError, match=message):
        new_process(monkeypatch, ideas[0]).learners.requested(name)
