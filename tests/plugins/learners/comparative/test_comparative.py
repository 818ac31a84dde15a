import attrs
import numpy as np
import pytest
import torch

from core import UNLABELLED, Examples, ShowtellError
from plugins.learners.comparative import paper_training
from plugins.learners.comparative.decoder import DecodedWord
from plugins.learners.comparative.network import Network
from plugins.learners.comparative.pairs import Pairs
from plugins.learners.comparative.paper_training import comparative_loss
from plugins.learners.comparative.torch_network import TorchNetwork
from plugins.support.standardisation import Standardiser
from tests import toys

PAPER = {"epochs": 1, "steps": 120, "batch": 16, "hidden": 32, "rate": 0.01}
MARGIN = {"steps": 120, "batch": 16, "hidden": 32, "rate": 0.01}
both = pytest.mark.parametrize(
    ("name", "settings"),
    [("comparative", PAPER), ("comparative-margin", MARGIN)],
    ids=["paper", "margin"],
)


def stored(context, word):
    return context.memory.words[word].encode()


@pytest.fixture
def network():
    random = np.random.default_rng(0)
    stack = Network.stack([Network.fresh(toys.DIM, 5, 3, random).module(0) for _ in range(2)])
    return attrs.evolve(
        stack, filter=random.random((2, toys.DIM), "f"), centroid=random.random((2, 3), "f")
    )


def test_stacked_words_score_as_each_would_in_plain_torch_layers(network):
    percepts = toys.features(toys.TRAIN * 5)
    model = TorchNetwork(network, torch.device("cpu"))
    trained = model.encode(torch.tensor(np.stack([percepts] * 2))).detach()
    for index in range(2):
        own = {name: torch.tensor(values) for name, values in network.module(index).items()}
        linear = torch.nn.functional.linear
        hidden = linear(
            torch.tensor(percepts) * own["filter"], own["hidden_weight"], own["hidden_bias"]
        )
        codes = linear(hidden.relu(), own["latent_weight"], own["latent_bias"])
        errors = (codes - own["centroid"]).square().mean(dim=1)
        np.testing.assert_allclose(network.score(percepts)[:, index], -errors, atol=1e-5)
        np.testing.assert_allclose(trained[index], codes, atol=1e-5)


def test_a_module_gives_the_same_scores_on_raw_and_standardised_features(network):
    percepts = toys.features(toys.TRAIN)
    standardiser = Standardiser.fit(percepts)
    converted = network.for_standardised(standardiser)
    expected = network.score(percepts)
    np.testing.assert_allclose(converted.score(standardiser.apply(percepts)), expected, atol=1e-5)
    np.testing.assert_allclose(converted.for_raw(standardiser).score(percepts), expected, atol=1e-5)


def test_the_loss_is_the_papers_and_an_old_centroid_joins_the_batch():
    similar, different = torch.tensor([[[0.0], [2.0]]] * 2), torch.tensor([[[3.0], [1.0]]] * 2)
    old, known = torch.tensor([[4.0], [4.0]]), torch.tensor([[0.0], [1.0]])
    # New: centroid 1, loss_s = 1, loss_d = 2. Known: centroid 2, loss_s = 2, loss_d = 1.
    assert comparative_loss(similar, different, old, known).tolist() == [1 + 1, 4 + 0]


def drawn(texts, word):
    random = np.random.default_rng(0)
    rows = Pairs.aligned(toys.lesson(texts), word, random).draw((400,), random)
    return {(texts[positive], texts[negative]) for positive, negative in zip(*rows, strict=True)}


def test_a_negative_differs_from_its_positive_in_one_family_alone():
    texts = toys.objects([(c, s) for c in ("red", "blue", "green") for s in ("cube", "cone")], 2)
    assert drawn(texts, "red") == {
        (f"red {shape} light{n}", f"{other} {shape} light{n}")
        for shape in ("cube", "cone")
        for n in (0, 1)
        for other in ("blue", "green")
    }


def test_with_no_aligned_negative_the_one_that_shares_most_stands_in():
    texts = ["red cube light0", "blue cube light1", "green cone light0", "blue ball light2"]
    assert drawn(texts, "red") == {(texts[0], texts[1]), (texts[0], texts[2])}


def test_an_unlabelled_object_is_never_a_negative():
    lesson = Examples(objects=list("abc"), words=["w"], labels=[[1], [UNLABELLED], [0]])
    random = np.random.default_rng(0)
    assert set(Pairs.aligned(lesson, "w", random).draw((50,), random)[1]) == {2}


@both
def test_it_names_combinations_that_it_never_saw(name, settings):
    learner, context = toys.teach(name, settings)
    assert toys.accuracy(learner, context) == 1
    filters = np.array([context.recall(word).arrays["filter"] for word in toys.WORDS])
    assert 0 <= filters.min() < filters.max() <= 1


@both
def test_a_seed_repeats_and_another_differs(name, settings):
    brief = {**settings, "steps": 5}
    first, again, other = (stored(toys.teach(name, brief, seed=s)[1], "red") for s in (1, 1, 2))
    assert first == again != other


def test_training_in_bfloat16_learns_nearly_what_float32_does_and_only_where_asked(monkeypatch):
    def scores(precision, supported):
        monkeypatch.setattr(paper_training, "has_bfloat16", lambda device: supported)
        settings = {**PAPER, "steps": 30, "rate": 1e-3, "precision": precision}
        learner, context = toys.teach("comparative", settings)
        assert {array.dtype.name for array in context.recall("red").arrays.values()} == {"float32"}
        return learner.score(toys.features(toys.NOVEL), toys.WORDS, context)

    exact, rounded = scores("float32", True), scores("auto", True)
    np.testing.assert_array_equal(scores("auto", False), exact)
    assert 0 < np.abs(rounded - exact).mean() < 0.05 * np.abs(exact).mean()


@both
def test_a_word_trained_beside_others_ends_as_it_would_alone(name, settings):
    percepts, lesson = toys.features(toys.NOVEL), toys.lesson().perceived(toys.features)
    learner, context = toys.start(name, {**settings, "steps": 10})
    alone, together = (
        Network.stack(learner.train(lesson, words, context)[-1:]).score(percepts)
        for words in (["cone"], ["red", "blue", "cone"])
    )
    np.testing.assert_allclose(alone, together, atol=1e-4)


@both
def test_a_word_that_no_lesson_touches_keeps_bit_identical_parameters(name, settings):
    learner, context = toys.teach(name, {**settings, "steps": 10})
    before = {word: stored(context, word) for word in toys.WORDS}
    later = [text for text in toys.TRAIN if "red" not in text and "ring" not in text]
    learner.learn(toys.lesson(later).perceived(toys.features), context)
    assert [word for word in toys.WORDS if stored(context, word) == before[word]] == ["red", "ring"]


@both
def test_a_known_word_is_refined_and_not_begun_again(name, settings):
    _, context = toys.teach(name, settings)
    learner, context = context.start_learner(name, {**settings, "steps": 1, "rate": 1e-6})
    learner.learn(toys.lesson().perceived(toys.features), context)
    assert toys.accuracy(learner, context) == 1
    resized, context = context.start_learner(name, {**settings, "hidden": 8})
    with pytest.raises(ShowtellError, match="other layer sizes"):
        resized.learn(toys.lesson().perceived(toys.features), context)


def test_only_a_word_above_the_threshold_gets_another_block():
    def after(**changes):
        return stored(toys.teach("comparative", {**PAPER, "steps": 3, **changes})[1], "red")[1]

    assert after(blocks=2, threshold=100) == after(blocks=1) != after(blocks=2, threshold=0)


@both
def test_decoders_are_trained_only_where_they_are_asked_for(name, settings):
    learner, context = toys.teach(name, {**settings, "steps": 1})
    with pytest.raises(ShowtellError, match="without a decoder"):
        learner.imagine([["red"]], context)


@both
def test_imagined_and_edited_percepts_lie_nearest_the_right_object(name, settings):
    learner, context = toys.teach(
        name, {**settings, "decoder_steps": 150, "decoder_rate": 0.01}, asks=("imagine",)
    )
    gallery = [text for text in toys.TRAIN + toys.NOVEL if text.endswith("0")]

    def nearest(vectors):
        distances = ((vectors[:, None] - toys.features(gallery)) ** 2).sum(axis=2)
        return [tuple(gallery[row].split()[:2]) for row in distances.argmin(axis=1)]

    assert nearest(learner.imagine(toys.HELD_OUT, context)) == toys.HELD_OUT
    starts = toys.features(["blue cube light0", "green ring light0"])
    assert (
        nearest(learner.edit(starts, ["blue", "ring"], ["red", "cone"], context)) == toys.HELD_OUT
    )


def test_a_decoder_learns_the_optimum_of_both_losses():
    texts = ["red cube light0", "blue cube light0"]
    e_p, e_q = toys.features(texts)

    def error(steps):
        settings = {
            **PAPER,
            "steps": 1,
            "decoders": True,
            "decoder_steps": steps,
            "decoder_rate": 0.003,
        }
        _, context = toys.teach("comparative", settings, toys.lesson(texts, ["red", "blue"]))
        red, blue = (DecodedWord.of(word, context) for word in ("red", "blue"))
        optimum = (e_p - e_q * (1 - blue.mask) + e_p * red.mask) / 2
        return np.linalg.norm(red.decoded - optimum) / np.linalg.norm(optimum)

    assert error(300) < 0.05 < 0.8 < error(1)
