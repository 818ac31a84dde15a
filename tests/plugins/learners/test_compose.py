import itertools

import attrs
import numpy as np
import onnxruntime
import pytest

from benchmarks.job import Job
from benchmarks.runner import run
from core import (
    ConceptLearner,
    Context,
    Definitions,
    Graph,
    LearnerSpec,
    Practice,
    Progress,
    Question,
    Registry,
    ShowtellError,
    Thing,
)
from core.settings import Choice
from plugins.learners.compose import COMPOSE
from plugins.learners.specs import RIDGE
from plugins.memories.specs import RAM
from plugins.perceivers.table import TABLE
from plugins.tasks.licon.specs import ATTRIBUTES
from showtell.words.storage.learners import open_words, score_words
from tests.listening import Listener

YES_NO = (Thing(text="yes"), Thing(text="no"))
COLOURS, SHAPES = ("red", "green", "blue"), ("cube", "ball")
KINDS = list(itertools.product(COLOURS, SHAPES))
BASES = {
    **{colour: f"If color is equal to {colour}, then {colour}." for colour in COLOURS},
    **{shape: f"If shape is equal to {shape}, then {shape}." for shape in SHAPES},
}
NOVEL = {
    "prize": "A prize is a brick or a green ball.",
    "brick": "Brick is the combination of red and cube.",
    "cool": "cool means neither red nor a cube",
}


class Noise(ConceptLearner):
    def learn(self, lesson, context):
        pass

    def score(self, percepts, words, context):
        return np.random.default_rng(len(percepts)).random((len(percepts), len(words)), np.float32)


NOISE = LearnerSpec(name="noise", summary="", target=f"{__name__}:Noise")
REGISTRY = Registry(
    (spec.name, lambda spec=spec: spec) for spec in (COMPOSE, RIDGE, NOISE, RAM, TABLE, ATTRIBUTES)
)


def on_birds(learner, seed=0, **task):
    job = Job(learner=learner, task="licon-a", seed=seed, settings={"task": task})
    return run(job, registry=REGISTRY)


def start(memory=None, progress=None, **settings):
    context = Context(
        memory=memory or RAM.create(),
        perceiver=Choice("made up"),
        space={"model": "made up"},
        progress=progress or Progress(),
    )
    return context.start_learner("compose", settings)


def percepts_of(kinds, seed=0):
    """Stand-ins for images: a noisy indicator of each colour and shape."""
    exact = np.array([[word in kind for word in BASES] for kind in kinds])
    return (exact + np.random.default_rng(seed).normal(0, 0.05, exact.shape)).astype(np.float32)


def asking(word, subject):
    return Question(kind="classify", words=(word,), text="", subject=subject, options=YES_NO)


def taught(memory=None, **settings):
    learner, context = start(memory, **settings)
    shown = list(zip(KINDS * 10, percepts_of(KINDS * 10), strict=True))
    cases = [(word, kind, percept) for word in BASES for kind, percept in shown]
    practice = Practice(
        questions=[asking(word, Thing(percept=percept)) for word, _, percept in cases],
        answers=np.array([word not in kind for word, kind, _ in cases], int),
    )
    for lesson in (Definitions(BASES), practice, Definitions(NOVEL)):
        learner.learn(lesson, context)
    return learner, context


@pytest.mark.parametrize("subset", range(1, 7))
def test_the_rule_solver_gets_every_question_of_licon_a(subset):
    result = on_birds("compose", seed=subset, subset=subset, pairs=10)
    assert {result.metrics[name] for name in ("all", "t1", "t2", "paired")} == {1}


def test_through_the_bridge_a_learner_does_well_and_noise_is_at_chance_on_objects():
    settings = {"subset": 3, "pairs": 20, "paired_objects": 20}
    learned, noise = on_birds("ridge", **settings), on_birds("noise", **settings)
    assert learned.bridge == "compose"
    assert learned.metrics["paired"] > 0.8
    assert noise.metrics["paired"] == pytest.approx(0.5, abs=0.05)
    assert noise.metrics["t1"] == pytest.approx(0.5, abs=0.12)


def test_without_the_definitions_it_guesses_and_says_so():
    result = on_birds("compose", subset=1, pairs=5, definitions="both")
    assert (result.metrics["paired"], result.metrics["paired_withheld"]) == (1, 0.5)
    assert "This is a guess" in result.predictions()[-1]["explanation"]


def test_defined_words_are_recognised_with_no_example_of_their_own():
    learner, context = taught()
    present = learner.score(percepts_of(KINDS, 1), list(NOVEL), context) > 0.5
    found = [{kind for kind, on in zip(KINDS, column, strict=True) if on} for column in present.T]
    assert found == [
        {("red", "cube"), ("green", "ball")},
        {("red", "cube")},
        {("green", "ball"), ("blue", "ball")},
    ]


@pytest.mark.parametrize("base", ["", "ridge"])
def test_relations_come_out_alike_by_logic_and_from_the_practice_objects(base):
    learner, context = taught(base=base)
    options = tuple(Thing(text=text) for text in ("always", "sometimes", "never"))
    questions = [
        Question(kind="relation", words=words, text="", options=options)
        for words in (("brick", "prize"), ("prize", "brick"), ("cool", "brick"))
    ]
    assert learner.answer(questions, context).argmax(axis=1).tolist() == [0, 1, 2]


def test_an_explanation_gives_the_reading_and_the_part_that_failed():
    learner, context = start()
    sentences = {"dax": "If legs > 2 then dax", "wug": "wug is the dax with color equal to red"}
    learner.learn(Definitions(sentences), context)
    question = asking("wug", Thing(row={"legs": 4, "color": "blue"}))
    assert learner.explain([question], context) == [
        "wug = dax and color == red. Here dax holds, color == red fails, so no."
    ]


def test_a_reopened_words_file_gives_the_same_scores(tmp_path):
    percepts = percepts_of(KINDS, 1)
    with open_words(tmp_path / "w.words", create=True) as memory:
        learner, context = taught(memory)
        expected = learner.score(percepts, ["prize", "red"], context)
    with open_words(tmp_path / "w.words") as memory:
        np.testing.assert_array_equal(score_words(memory, percepts, ["prize", "red"]), expected)


def test_the_exported_graph_gives_the_live_scores_for_shown_and_defined_words():
    learner, context = taught()
    words = [*NOVEL, "blue"]
    percepts = np.random.default_rng(0).random((50, 5), np.float32)
    graph = Graph()
    graph.name(learner.to_onnx(graph, "features", words, context), "scores")
    model = graph.model({"features": (np.float32, ["n", 5])}, {"scores": (np.float32, ["n", 4])})
    engine = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    exported = engine.run(None, {"features": percepts})[0]
    assert ((exported > 0.05) & (exported < 0.95)).any()
    np.testing.assert_allclose(exported, learner.score(percepts, words, context), atol=1e-4)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ({"a1": "a1 means red and b1", "b1": "b1 means cube and a1"}, "cycle: a1 -> b1 -> a1"),
        ({"odd": "odd is the combination of brick and green"}, "'odd'.*contradiction"),
        ({"odd": "odd is a red bal"}, "'odd'.*Unknown word 'bal'. Did you mean 'ball'"),
        ({"odd": "Oddness, broadly speaking."}, "Cannot tell which word 'Oddness"),
        ({"odd": "even means red"}, "for 'odd' defines 'even'"),
        ({"odd": "odd is a cube with size equal to large"}, "no example.*size == large"),
    ],
)
def test_a_faulty_definition_is_named_and_leaves_the_memory_as_it_was(sentences, message):
    learner, context = taught()
    with pytest.raises(ShowtellError, match=message):
        learner.learn(Definitions(sentences), context)
    assert set(context.memory.words) == {*BASES, *NOVEL}


def test_an_attribute_that_the_rows_lack_is_named_when_practice_comes():
    learner, context = start()
    learner.learn(Definitions({"dax": "If colour is equal to red, then dax."}), context)
    subject = Thing(row={"color": "red"}, percept=np.ones(2, np.float32))
    with pytest.raises(ShowtellError, match=r"'dax'.*'colour'. Did you mean 'color'"):
        learner.learn(Practice(questions=[asking("dax", subject)], answers=np.array([0])), context)


def test_when_not_strict_it_warns_and_goes_on_without_the_word_and_those_resting_on_it():
    said = (listener := Listener()).said
    learner, context = taught(strict=False)
    context = attrs.evolve(context, progress=listener)
    sentences = {"odd": "odd is a red bal", "odder": "odder is an odd cube", "fine": "fine is red"}
    learner.learn(Definitions(sentences), context)
    assert len(said) == 2
    subject = Thing(percept=percepts_of(KINDS)[0])
    reasons = learner.explain([asking(word, subject) for word in sentences], context)
    assert ["guess" in reason for reason in reasons] == [True, True, False]


def test_a_base_that_is_not_a_learner_of_examples_is_refused():
    with pytest.raises(ShowtellError, match="needs a learner of examples"):
        taught(base="compose")
