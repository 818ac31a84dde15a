import attrs
import numpy as np
import pytest
import torch

from benchmarks import Job, run
from core import UNLABELLED, ChoiceExam, Question, Stage, Task, Thing, UsageError
from plugins.learners.clip_baselines.training import yes_no_loss
from tests import toys

BRIEF = {"epochs": 60, "rate": 0.01, "hidden": 32}
TRAINED = ["clip-linear", "clip-multi-attr", "clip-contrastive", "clip-text-finetune"]
OLD_WORDS = [word for word in toys.WORDS if word != "ring"]
OLD = [text for text in toys.TRAIN if "ring" not in text]


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_baseline_learns_its_lesson_and_grows_a_new_word(name):
    learner, context = toys.teach(name, BRIEF, toys.lesson(OLD, OLD_WORDS))
    learner.learn(toys.lesson().perceived(toys.features), context)
    scores = learner.score(toys.features(toys.TRAIN), toys.FAMILIES["shape"], context)
    named = [toys.FAMILIES["shape"][best] for best in scores.argmax(axis=1)]
    assert named == [text.split()[1] for text in toys.TRAIN]


def test_zero_shot_scores_are_cosines_with_the_prompts_whatever_the_labels():
    lesson = toys.lesson()
    learner, context = toys.teach(
        "clip-zero-shot", {"ranking": "overall"}, attrs.evolve(lesson, labels=1 - lesson.labels)
    )
    [percept], prompt = toys.features(["red cube light0"]), toys.direction("red")
    cosine = percept @ prompt / np.linalg.norm(percept) / np.linalg.norm(prompt)
    assert learner.score(percept[None], ["red"], context).item() == pytest.approx(cosine, abs=1e-6)


def test_zero_shot_scores_each_word_against_its_family_whichever_are_asked():
    percepts, colours = toys.features(toys.TRAIN), toys.FAMILIES["color"]
    learner, context = toys.teach("clip-zero-shot")
    scores = learner.score(percepts, colours, context)
    assert np.exp(scores).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert learner.score(percepts, ["cube", colours[1]], context)[:, 1] == pytest.approx(
        scores[:, 1]
    )
    _, earlier = toys.teach("clip-zero-shot", {"ranking": "overall"})
    cosines = learner.score(percepts, colours, earlier)  # Stored words keep their own ranking.
    assert 0.1 < cosines.max() <= 1
    assert cosines.argmax(axis=1).tolist() == scores.argmax(axis=1).tolist()


def test_a_prompt_needs_a_place_for_the_word():
    with pytest.raises(UsageError, match="needs one"):
        toys.start("clip-zero-shot", {"prompt": "a photo"})


def test_a_new_word_keeps_clip_linears_first_layer_and_renews_its_outputs():
    _, context = toys.teach("clip-linear", BRIEF, toys.lesson(OLD, OLD_WORDS))

    def layers():
        first = context.memory.state["clip-linear"].arrays["hidden_weight"]
        return first, context.recall("red").arrays["output_weight"]

    def kept_by(lesson):
        before = layers()
        still, inner = context.start_learner("clip-linear", {**BRIEF, "epochs": 1, "rate": 1e-9})
        still.learn(lesson.perceived(toys.features), inner)
        return [np.allclose(*pair, atol=1e-6) for pair in zip(before, layers(), strict=True)]

    assert kept_by(toys.lesson(OLD, OLD_WORDS)) == [True, True]
    assert kept_by(toys.lesson()) == [True, False]


def test_a_finetuned_prompt_ends_at_the_mean_of_its_words_percepts():
    _, context = toys.teach("clip-text-finetune", {**BRIEF, "epochs": 300})
    mean = toys.features([text for text in toys.TRAIN if "blue" in text]).mean(axis=0)
    np.testing.assert_allclose(context.recall("blue").arrays["vector"], mean, atol=0.05)


def test_an_unlabelled_row_adds_nothing_to_the_loss():
    loss = yes_no_loss(torch.tensor([[0.0], [9.0]]), torch.tensor([[1.0], [UNLABELLED]]))
    assert loss.item() == pytest.approx(np.log(2))


class ToyComposition(Task):
    def stages(self, context):
        gallery = [text for text in toys.TRAIN + toys.NOVEL if text.endswith("0")]
        options = [Thing(source=text) for text in gallery]
        right = np.array([gallery.index("red cube light0")])
        asked = {
            "edit": {
                "kind": "edit",
                "words": ("blue", "red"),
                "subject": Thing(source="blue cube light1"),
            },
            "imagine": {"kind": "depict", "words": ("red", "cube")},
        }
        exams = [
            ChoiceExam(
                name=name,
                request=name,
                questions=[Question(text="", options=options, **fields)],
                answers=right,
            )
            for name, fields in asked.items()
        ]
        yield Stage([toys.lesson()], exams)


@pytest.mark.parametrize(
    ("name", "settings", "bridge"),
    [
        ("clip-zero-shot", {"emphasis": 1, "edit_emphasis": 1}, None),
        ("clip-text-finetune", {**BRIEF, "emphasis": 1, "edit_emphasis": 1}, None),
        ("ridge", {"alpha": 1}, "pick"),
    ],
)
def test_a_learner_that_can_only_score_the_options_is_marked_as_bridged(name, settings, bridge):
    spec = attrs.evolve(
        toys.TASK, name="c", target=f"{__name__}:ToyComposition", asks=("imagine", "edit")
    )
    job = Job(learner=name, task="c", settings={"learner": settings})
    result = run(job, registry=toys.registry(spec))
    assert (result.bridge, result.metrics) == (bridge, {"edit_all": 1, "all": 1})
