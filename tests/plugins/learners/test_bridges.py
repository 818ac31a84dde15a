"""A bridge carries what its base knows, and adds no knowledge of its own."""

import itertools
import zlib

import attrs
import numpy as np
import pytest

from benchmarks import Job, run
from benchmarks.cli import main
from core import (
    ChoiceExam,
    ConceptLearner,
    Definitions,
    LearnerSpec,
    Question,
    Registry,
    Stage,
    Task,
    Thing,
    UsageError,
)
from tests import toys

EVERY_OBJECT = toys.objects(itertools.product(*toys.FAMILIES.values()), lights=50)


class Noise(ConceptLearner):
    def learn(self, lesson, context):
        for word in getattr(lesson, "words", ()):
            context.keep(word, {})

    def score(self, percepts, words, context):
        random = np.random.default_rng(zlib.crc32(percepts.tobytes() + str(words).encode()))
        return random.random((len(percepts), len(words)), np.float32)

    def answer(self, questions, context):
        return np.random.default_rng(0).random((len(questions), 2), np.float32)


class Tally(ConceptLearner):
    """Compares an object with the mean of those to which the answer was yes."""

    def learn(self, lesson, context):
        for word in {question.words[0] for question in lesson.questions}:
            own = [n for n, question in enumerate(lesson.questions) if question.words[0] == word]
            percepts = np.array([lesson.questions[n].subject.percept for n in own])
            yes, no = (percepts[lesson.answers[own] == n].mean(axis=0) for n in (0, 1))
            context.keep(word, {"means": np.stack([yes, no])})

    def answer(self, questions, context):
        gaps = [context.recall(q.words[0]).arrays["means"] - q.subject.percept for q in questions]
        return -(np.array(gaps) ** 2).sum(axis=2)


def choices(kind, text, flipped=False):
    """Which of a red, a green and a blue thing is of the colour; or of two, which is not."""
    colours = toys.FAMILIES["color"]
    questions, answers = [], []
    for n in range(600):
        word, shown = colours[n % 3], colours[n % 3 :] + colours[: n % 3]
        shown = np.random.default_rng(n).permutation(shown[:2]).tolist()
        options = [Thing(text=colour, source=f"{colour} cube light{n}") for colour in shown]
        questions.append(Question(kind=kind, words=(word,), text=text, options=options))
        answers.append(shown.index(word) ^ flipped)
    return {"questions": questions, "answers": np.array(answers)}


class Naming(Task):
    def stages(self, context):
        yield Stage([toys.lesson()], [toys.exam(EVERY_OBJECT)])


class Depicting(Task):
    def stages(self, context):
        yield Stage([toys.lesson()], [ChoiceExam(request="imagine", **choices("depict", ""))])


class Prose(Task):
    def stages(self, context):
        told = Definitions({word: f"it means {word}" for word in toys.WORDS})
        negated = ChoiceExam(name="not", **choices("prose", "Which is not?", flipped=True))
        yield Stage([told], [negated, ChoiceExam(**choices("prose", "Which is?"))])


def learner(name, target, **fields):
    return LearnerSpec(name=name, summary="", target=f"{__name__}:{target}", **fields)


def task(name, **fields):
    return attrs.evolve(toys.TASK, name=name, target=f"{__name__}:{name.title()}", **fields)


OF_QUESTIONS = {"takes": ["practice"], "answers": ["answer"]}
REGISTRY = toys.registry(
    learner("noise", "Noise"),
    learner("guess", "Noise", **OF_QUESTIONS),
    learner("tally", "Tally", **OF_QUESTIONS),
    task("naming"),
    task("depicting", asks=["imagine"]),
    task("prose", gives=["definitions"], asks=["answer"]),
)


@pytest.mark.parametrize(
    ("bridge", "name", "able", "noise", "chance"),
    [
        ("quiz", "naming", "tally", "guess", 1 / 21),  # Two words of seven.
        ("quiz", "depicting", "tally", "guess", 1 / 2),
        ("pick", "depicting", "ridge", "noise", 1 / 2),
        ("exemplar", "prose", "ridge", "noise", 1 / 2),
    ],
)
def test_a_learner_does_well_through_a_bridge_and_noise_is_at_chance(
    bridge, name, able, noise, chance
):
    good, random = (run(Job(learner=own, task=name), registry=REGISTRY) for own in (able, noise))
    assert (good.bridge, random.bridge) == (bridge, bridge)
    assert min(good.metrics.values()) > 0.85
    assert random.metrics["all"] == pytest.approx(chance, abs=0.06)


def test_quiz_asks_no_more_than_its_budget_and_says_how_many():
    job = Job(learner="tally", task="naming", settings={"bridge": {"questions": 70}})
    assert run(job, registry=REGISTRY).artifacts()["questions"].tolist() == [70]


@pytest.mark.parametrize(
    ("bridge", "base", "name"),
    [("quiz", "ridge", "naming"), ("exemplar", "enc", "prose"), ("pick", "enc", "depicting")],
)
def test_a_base_of_the_wrong_kind_is_refused(bridge, base, name):
    with pytest.raises(UsageError, match=f"{bridge} needs a learner of .* {base} is not one"):
        run(Job(learner=bridge, task=name, settings={"learner": {"base": base}}), registry=REGISTRY)


@pytest.mark.parametrize(
    ("name", "task_name", "code", "message"),
    [("ridge", "depicting", 0, "words.onnx"), ("tally", "naming", 2, "tally cannot be exported")],
)
def test_an_export_through_a_bridge_is_the_base_learners(
    monkeypatch, capsys, tmp_path, name, task_name, code, message
):
    monkeypatch.setattr(Registry, "installed", staticmethod(lambda: REGISTRY))
    line = ["run", "--learner", name, "--task", task_name, "--out", str(tmp_path)]
    assert main([*line, "--export", str(tmp_path / "words.onnx")]) == code
    assert message in capsys.readouterr().err
