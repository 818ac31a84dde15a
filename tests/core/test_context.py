import attrs
import numpy as np
import pytest

from core import ShowtellError, UsageError, Word
from showtell.words.storage.learners import open_words, restore_perceiver, score_words
from tests import toys


def test_a_word_records_its_learner_settings_and_space():
    _, context = toys.teach("ridge", {"alpha": 3})
    word = context.recall("red")
    assert (word.learner.name, word.learner.settings) == ("ridge", {"alpha": 3.0})
    assert (word.space, word.family) == ({"model": "toy", "lens": 0}, "color")


def test_a_word_is_never_scored_in_another_space():
    learner, context = toys.teach("ridge")
    elsewhere = attrs.evolve(context, space={"model": "toy", "lens": 1})
    with pytest.raises(ShowtellError, match="lens was 0, now 1"):
        learner.score(toys.features(toys.NOVEL), ["red"], elsewhere)


def test_a_word_is_never_used_by_another_learner():
    _, context = toys.teach("ridge")
    with pytest.raises(ShowtellError, match="learned by ridge, so comparative cannot"):
        context.start_learner("comparative")[1].recall("red")


def test_an_unknown_word_gets_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'green'"):
        toys.teach("ridge")[1].recall("gren")


def test_a_nested_learner_keeps_its_words_apart():
    _, context = toys.start("ridge")
    base, inner = context.start_learner("ridge", nested="base")
    base.learn(toys.lesson().perceived(toys.features), inner)
    assert (list(inner.memory.words), list(context.memory.words)) == (toys.WORDS, [])


def test_a_reopened_file_scores_each_word_by_its_own_learner(tmp_path):
    percepts, expected = toys.features(toys.NOVEL), {}
    with open_words(tmp_path / "mixed.words", create=True) as memory:
        for name, family in zip(("ridge", "lda"), toys.FAMILIES.values(), strict=True):
            learner, context = toys.teach(name, taught=toys.lesson(words=family), memory=memory)
            expected |= zip(family, learner.score(percepts, family, context).T, strict=True)
    words = ["cone", "red", "cube"]
    with open_words(tmp_path / "mixed.words") as memory:
        scores = score_words(memory, percepts, words)
    np.testing.assert_allclose(scores.T, [expected[word] for word in words], rtol=1e-6)


def test_a_restored_perceiver_must_be_in_the_words_space(monkeypatch):
    toys.install(monkeypatch)
    word = Word.read(toys.teach("ridge")[1].memory, "red")
    assert restore_perceiver(word).space == word.space
    with pytest.raises(ShowtellError, match="lens was 0, now 2"):
        restore_perceiver(word, settings={"lens": 2})
