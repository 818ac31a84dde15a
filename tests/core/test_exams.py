from pathlib import Path

import numpy as np
import pytest

from core import ChoiceExam, Examples, Practice, Question, ScoreExam, Thing
from tests import toys


def test_the_top_words_are_taken_over_the_whole_vocabulary():
    exam = ScoreExam(
        objects=["a", "b", "c"],
        words=["red", "blue", "cube", "cone"],
        truth=[[1, 0, 1, 0]] * 3,
        families={"color": ["red", "blue"], "shape": ["cube", "cone"]},
    )
    # In the second row cube is the best shape, but both colours outrank it.
    scores = np.array([[4, 1, 3, 2], [4, 3, 2, 1], [1, 3, 4, 2]], np.float32)
    marks = {name: mark.values.tolist() for name, mark in exam.mark(scores).items()}
    assert marks == {
        "color": [True, True, False],
        "shape": [True, False, True],
        "all": [True, False, False],
    }
    assert exam.records(scores)[1]["predicted"] == ["red", "blue"]


def test_padding_is_never_chosen():
    questions = [
        Question(kind="prose", words=(), text="?", options=[Thing(text=text) for text in texts])
        for texts in ("ab", "abc")
    ]
    exam = ChoiceExam(
        questions=questions, answers=np.array([1, 0]), parts={"first": np.array([True, False])}
    )
    marks = exam.mark(np.array([[-2, -1, 0], [-2, -1, 0]], np.float32))
    assert marks["all"].values.tolist() == [True, False]
    assert marks["first"].values.tolist() == [True]


def test_a_perceived_lesson_holds_no_object():
    lesson = toys.lesson().perceived(toys.features)
    assert lesson.objects == ()
    np.testing.assert_array_equal(lesson.percepts, toys.features(toys.TRAIN))


def test_a_perceived_question_holds_no_file_name():
    subject, option = Thing(source=Path("red_cube.png")), Thing(source=Path("blue_cone.png"))
    question = Question(kind="edit", words=(), text="?", subject=subject, options=[option])
    practice = Practice(questions=[question], answers=np.array([0]))
    [seen] = practice.perceived(lambda paths: [len(path.name) for path in paths]).questions
    assert ".png" not in repr(seen)
    assert (seen.subject.percept, seen.options[0].percept) == (12, 13)


def test_a_word_needs_a_yes_and_a_no_to_be_taught():
    labels = [[1, 1, 0, 1], [0, 1, 0, -1]]
    assert Examples(objects=["a", "b"], words="wxyz", labels=labels).teachable() == ["w"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": [[1]]}, "objects, words"),
        ({"labels": [[2, 0]]}, "YES"),
        ({"words": ["x", "x"]}, "each word once"),
        ({"families": {"f": ["x"], "g": ["x"]}}, "one family"),
    ],
)
def test_a_malformed_lesson_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        Examples(**{"objects": ["a"], "words": ["x", "y"], "labels": [[1, 0]], **changes})
