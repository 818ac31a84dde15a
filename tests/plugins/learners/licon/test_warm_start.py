import json

import attrs
import numpy as np
import pytest
import torch
from filelock import FileLock

from core import Definitions, Registry
from plugins.learners.licon import warm_start
from plugins.learners.licon.muon import orthogonalised
from plugins.learners.licon.pretrained import Checkpoint
from plugins.support.concept_generator import warm_start as generated
from tests import tiny_models

DEFINITIONS, PRACTICE = generated.lesson(10_000)
FIVE_STEPS = {"warm_start": True, "warm_concepts": 40, "steps": 1}


def answers(start, name="enc", seed=0, **settings):
    learner, context = start(name, **FIVE_STEPS | settings)
    context = attrs.evolve(context, seed=seed)
    learner.learn(DEFINITIONS, context)
    learner.learn(PRACTICE, context)
    return learner.answer(PRACTICE.questions, context), learner, context


def kept(cache):
    return sorted(cache.glob("warm-starts/*.safetensors"))


@pytest.fixture
def lessons(monkeypatch):
    """The numbers of the lessons that are generated. Ctrl-C is pressed when there are `stop_at`."""

    class Asked(list):
        stop_at = None

    asked, lesson = Asked(), generated.lesson

    def spy(number, **options):
        asked.append(number)
        if len(asked) == asked.stop_at:
            raise KeyboardInterrupt
        return lesson(number, **options)

    monkeypatch.setattr(generated, "lesson", spy)
    return asked


@pytest.mark.parametrize("name", ["enc", "enc-rules", "roberta-d", "cnn-lstm"])
def test_it_is_done_once_on_the_same_lessons_for_every_learner(start, lessons, cache, name):
    first, *_ = answers(start, name)
    assert lessons[-5:] == [0, 1, 2, 3, 4]
    lessons.clear()
    np.testing.assert_array_equal(answers(start, name)[0], first)
    answers(start, name, seed=1, steps=2, fresh_rate=0.01)
    assert lessons == []
    assert len(kept(cache)) == 1


def test_a_setting_that_changes_it_gets_a_warm_start_of_its_own(start, cache):
    changes = [{}, {"warm_rate": 0.01}, {"warm_concepts": 8}, {"phrases": False}]
    scores = [answers(start, **change)[0].tobytes() for change in changes]
    assert len(set(scores)) == len(kept(cache)) == len(changes)


def test_enc_its_ablations_and_roberta_c_all_begin_from_one(start, cache):
    answers(start, "roberta-c", ancestors=True)
    answers(start, "enc", boxes=False, gnn=False, entailment=0)
    assert len(kept(cache)) == 1


@pytest.mark.parametrize("name", ["enc", "enc-rules", "roberta-c", "roberta-d"])
def test_it_is_the_default_unless_a_model_is_named_or_the_profile_is_the_papers(name):
    create = Registry.installed().learners[name].create
    learners = create(), create({"model": "mine"}), create(profile="paper")
    assert [learner.settings.warm_start for learner in learners] == [True, False, False]


def test_an_update_keeps_its_directions_and_evens_their_sizes():
    sizes = torch.tensor([1.0, -5.0, 20.0])
    evened = orthogonalised(torch.cat([sizes.diag(), torch.zeros(2, 3)]))
    assert evened.diag().tolist() == pytest.approx([1, -1, 1], abs=0.35)


def test_one_that_was_stopped_goes_on_to_the_very_same_weights(start, lessons, cache, monkeypatch):
    monkeypatch.setattr(warm_start, "SAVE_EVERY", 2)
    whole, *_ = answers(start)
    kept(cache)[0].unlink()
    lessons.stop_at = 2 * len(lessons) - 1  # At the fourth of its five steps.
    with pytest.raises(KeyboardInterrupt):
        answers(start)
    lessons.clear()
    np.testing.assert_array_equal(answers(start)[0], whole)
    assert lessons == [2, 3, 4]


def test_it_goes_on_under_another_setting_that_only_a_task_needs(start, lessons, monkeypatch):
    monkeypatch.setattr(warm_start, "SAVE_EVERY", 2)
    lessons.stop_at = 9  # Five give it its tokens, so this is its fourth step.
    with pytest.raises(KeyboardInterrupt):
        answers(start)
    answers(start, prefix=2)
    assert lessons[9:] == [2, 3, 4]


def test_a_second_process_says_that_it_waits(start, cache, monkeypatch):
    _, _, context = answers(start)
    (path,) = kept(cache)
    path.unlink()
    other, notes = FileLock(path.with_suffix(".lock")), []
    other.acquire()
    monkeypatch.setattr(
        type(context.progress), "note", lambda _, text: (notes.append(text), other.release())
    )
    answers(start)
    assert notes[0].startswith("Waiting for another process")


def test_a_damaged_one_is_done_again_with_a_warning(start, cache):
    whole, *_ = answers(start)
    (path,) = kept(cache)
    path.write_bytes(path.read_bytes()[:-100])
    again, _, context = answers(start)
    np.testing.assert_array_equal(again, whole)
    assert any("was damaged" in said for said in context.progress.said)


def test_it_is_recorded_and_the_words_no_longer_need_it(start, cache, lessons):
    scores, learner, context = answers(start)
    record = json.loads(learner.artifacts(context)["warm_start"].tobytes())
    (path,) = kept(cache)
    assert path.name == f"roberta-c-{record['key']}.safetensors"
    assert record["settings"]["warm_concepts"] == 40
    assert list(context.memory.words) == list(DEFINITIONS.sentences)
    path.unlink()
    lessons.clear()
    np.testing.assert_array_equal(learner.answer(PRACTICE.questions, context), scores)
    assert lessons == []


def test_nothing_of_the_task_reaches_it(start, cache):
    answers(start)
    (path,) = kept(cache)
    first = path.read_bytes()
    path.unlink()
    learner, context = start("enc", **FIVE_STEPS)
    context = attrs.evolve(context, seed=7)
    for lesson in generated.lesson(10_001):
        learner.learn(lesson, context)
    assert path.read_bytes() == first


@pytest.mark.parametrize(("gnn", "shares"), [(True, (1 / 2, 1 / 4)), (False, (0, 0))])
def test_a_grandparents_rule_reaches_a_child_only_through_the_graph(start, gnn, shares):
    _, learner, context = answers(start, "enc-rules", geometry=False, gnn=gnn)
    told = {}
    for colour in ("red", "blue"):
        told |= {
            f"{colour}1": f"If color is equal to {colour}, then {colour}1.",
            f"{colour}2": f"{colour}2 is the {colour}1 with size equal to small.",
            f"{colour}3": f"{colour}3 is the {colour}2 with tail equal to yes.",
        }
    learner.learn(Definitions(told), context)
    arrays = learner.artifacts(context)
    centres = dict(zip(json.loads(arrays["names"].tobytes()), arrays["centres"], strict=True))
    grandparents, *heirs = (centres[f"red{n}"] - centres[f"blue{n}"] for n in (1, 2, 3))
    whole = np.linalg.norm(grandparents)
    assert whole > 0.05
    for heir, share in zip(heirs, shares, strict=True):
        assert np.linalg.norm(heir - share * grandparents) <= 0.025 * share * whole + 1e-6


def test_a_checkpoint_is_loaded_once_however_often_a_network_is_built(start, monkeypatch, tmp_path):
    loaded, load = [], Checkpoint.load
    monkeypatch.setattr(Checkpoint, "load", lambda name, *a: loaded.append(name) or load(name, *a))
    model = str(tiny_models.tiny_bert(tmp_path))
    _, learner, context = answers(start, model=model)
    learner.artifacts(context)
    assert loaded == [model]
    tiny_models.tiny_bert(tmp_path, positions=256)
    answers(start, model=model)
    assert loaded == [model, model]  # Its weights have changed.
