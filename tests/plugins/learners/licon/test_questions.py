import numpy as np
import pytest
import torch
import transformers

from core import Definitions, Practice, Progress, Question, ShowtellError, Thing
from plugins.learners.licon.baselines.entailment import load_entailment
from plugins.learners.licon.baselines.learners import MnliSettings
from plugins.learners.licon.encoder_networks import CrossEncoder
from plugins.learners.licon.pretrained import length_batches
from plugins.learners.licon.text_inputs import Case, with_ancestors
from plugins.support.negation import without_negation
from showtell.words.storage.learners import score_words
from tests import tiny_models

YES_NO = (Thing(text="yes"), Thing(text="no"))
COLOURS = ("red", "green", "blue")
TOLD = Definitions({colour: f"{colour} photo" for colour in COLOURS})


def about(word, shown, as_text=True):
    percept = np.isin(COLOURS, shown).astype(np.float32)
    subject = Thing(text=f"a {shown} cube") if as_text else Thing(percept=percept)
    return Question(kind="classify", words=(word,), text="?", subject=subject, options=YES_NO)


def colours(as_text=True):
    pairs = [(word, shown) for word in COLOURS for shown in COLOURS]
    return Practice(
        questions=[about(*pair, as_text) for pair in pairs],
        answers=np.array([word != shown for word, shown in pairs], int),
    )


def prose(text, options=("a red cube", "a blue cone", "green")):
    options = [Thing(text=option) for option in options]
    return Question(kind="prose", words=("red", "general"), text=text, options=options)


@pytest.mark.parametrize(
    ("name", "as_text", "rates"),
    [
        ("roberta-c", True, {"rate": 0.01}),
        ("roberta-c", False, {"rate": 0.01}),
        ("roberta-d", False, {"rate": 0.001}),
        ("cnn-lstm", False, {}),
    ],
)
def test_each_baseline_learns_what_needs_both_the_definition_and_the_object(
    start, name, as_text, rates
):
    learner, context = start(name, epochs=200, fresh_rate=0.01, **rates)
    practice = colours(as_text)
    learner.learn(TOLD, context)
    learner.learn(practice, context)
    answers = learner.answer(practice.questions, context).argmax(axis=1)
    assert answers.tolist() == practice.answers.tolist()


def test_a_sentence_is_followed_by_its_ancestors_once_each():
    told = {"ab": "If red, then ab.", "c": "c is AB, and small.", "d": "d is c and ab.", "e": ""}
    assert with_ancestors(told | {"abc": "abc is blue."}) == {
        **told,
        "abc": "abc is blue.",
        "c": "c is AB, and small. If red, then ab.",
        "d": "d is c and ab. c is AB, and small. If red, then ab.",
    }


@pytest.mark.parametrize("ancestors", [False, True])
def test_a_parents_sentence_reaches_a_baseline_only_if_it_is_set_to(start, ancestors):
    learner, context = start("roberta-c", epochs=1, ancestors=ancestors)
    learner.learn(Definitions({**TOLD.sentences, "cone": "a red cone"}), context)
    learner.learn(colours(), context)
    before = learner.answer([about("cone", "red")], context)
    learner.learn(Definitions({"red": "red cube"}), context)
    assert np.allclose(learner.answer([about("cone", "red")], context), before) != ancestors


def test_an_untrained_entailment_model_gives_its_own_verdicts_in_our_order(tmp_path):
    folder = tiny_models.tiny_entailment(tmp_path)
    encoder, head = load_entailment(MnliSettings(model=str(folder)), Progress())
    case = Case(words=["red"], definition="a red cube", text="red", pictures=[], percept=None)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)("a red cube", "red")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    logits = model(**{name: torch.tensor([ids]) for name, ids in inputs.items()}).logits[0]
    contradiction, entailment, neutral = logits.tolist()
    verdicts = CrossEncoder(encoder, 0, head).predict([case])[0]
    assert verdicts == pytest.approx([entailment, neutral, contradiction], abs=1e-6)


@pytest.mark.parametrize("name", ["roberta-mnli", "roberta-c", "roberta-d"])
def test_a_frozen_encoder_trains_its_head_over_several_epochs_of_text(start, tmp_path, name):
    model = str(tiny_models.tiny_entailment(tmp_path))
    learner, context = start(name, model=model, frozen=True, epochs=20, fresh_rate=0.01)
    questions = colours().questions
    learner.learn(TOLD, context)
    learner.learn(Practice(questions=questions, answers=np.ones(len(questions), int)), context)
    yes, no = learner.answer(questions, context).T
    assert (no - yes).min() > 0.2


def test_roberta_mnli_refuses_a_model_that_was_not_trained_on_entailment(start):
    learner, context = start("roberta-mnli")
    with pytest.raises(ShowtellError, match="not trained on entailment"):
        learner.learn(colours(), context)
    assert not context.memory.words


@pytest.mark.parametrize("name", ["roberta-c", "roberta-d"])
def test_an_over_long_question_is_refused_or_cut_with_a_warning(start, tmp_path, name):
    model = str(tiny_models.tiny_bert(tmp_path, positions=32))
    long = Definitions({**TOLD.sentences, "red": "red photo " * 20})
    learner, context = start(name, model=model, epochs=1)
    learner.learn(long, context)
    with pytest.raises(ShowtellError, match=r"has \d+ tokens.*reads 30.*learner.trim=true"):
        learner.learn(colours(), context)

    learner, context = start(name, model=model, epochs=1, trim=True)
    learner.learn(long, context)
    learner.learn(colours(), context)
    assert ["cut short" in warning for warning in context.progress.said] == [True]


@pytest.mark.parametrize("name", ["roberta-c", "roberta-d"])
def test_trimming_never_cuts_the_question_itself(start, tmp_path, name):
    model = str(tiny_models.tiny_bert(tmp_path, positions=32))
    learner, context = start(name, model=model, epochs=1, trim=True)
    learner.learn(TOLD, context)
    learner.learn(colours(), context)
    with pytest.raises(ShowtellError, match="Shorten it"):
        learner.answer([prose("red " * 40)], context)


def test_words_that_only_answer_questions_are_not_scored(start):
    learner, context = start("roberta-c")
    learner.learn(TOLD, context)
    with pytest.raises(ShowtellError, match="only answers questions"):
        score_words(context.memory, np.zeros((1, 3), np.float32), ["red"])


def test_a_question_before_any_practice_gets_a_clear_refusal(start):
    learner, context = start("roberta-c")
    learner.learn(TOLD, context)
    with pytest.raises(ShowtellError, match="no practice"):
        learner.answer([about("red", "red")], context)


@pytest.mark.parametrize(
    ("question", "text", "sign"),
    [
        ("Which is NOT a tort?", "Which is a tort?", -1),
        ("Which doesn't belong to it?", "Which does belong to it?", -1),
        ("All of these are torts, except:", "All of these are torts:", -1),
        ("Which is a non-profit?", "Which is a non-profit?", 1),
        ("下列不属于不正当竞争的是", "下列属于不正当竞争的是", -1),
        ("下列属于不正当竞争的是", "下列属于不正当竞争的是", 1),
    ],
)
def test_only_the_questions_own_negation_is_taken_out(question, text, sign):
    assert without_negation(question) == (text, sign)


def test_sequences_are_batched_with_those_of_like_length():
    assert list(length_batches([200, 10, 11, 190, 12])) == [[1, 2, 4], [3, 0]]
