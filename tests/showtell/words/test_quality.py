"""The figures that `teach` prints, on features whose true quality is known."""

import numpy as np
import pytest

from showtell import Vocabulary
from showtell.commands.printing import print_taught
from showtell.words.training.folds import copy_groups, deal

DIM = 64


@pytest.fixture
def empty(tmp_path):
    return Vocabulary(tmp_path / "features.words")


def cloud(count, seed, axis=None):
    """Noise or, with an `axis`, noise that is far out along it."""
    rows = np.random.default_rng(seed).normal(size=(count, DIM))
    if axis is not None:
        rows[:, axis] += 12
    return rows.astype(np.float32)


def bursts(rows, seed):
    return np.repeat(rows, 5, axis=0) + 0.02 * cloud(5 * len(rows), seed)


def by_word(taught):
    return {known.word: known.quality for known in taught.words}


def test_near_copies_do_not_make_noise_look_learned(empty):
    taught = empty.teach({"a": bursts(cloud(12, 0), 2), "b": bursts(cloud(12, 1), 3)})
    assert taught.words[0].family_quality.accuracy < 0.7


def test_near_copies_share_a_fold_even_if_few_of_them_are_learned():
    features, truth = bursts(cloud(8, 0), 1), np.repeat([0, 1], 20)
    groups = copy_groups(features, truth, np.arange(40) % 5 < 2)
    assert groups.tolist() == np.repeat(range(0, 40, 5), 5).tolist()
    assert deal(groups, truth, 3).tolist() == np.repeat([0, 1, 2, 0, 1, 2, 0, 1], 5).tolist()


def test_photos_of_a_subject_that_hardly_varies_are_not_all_near_copies():
    features = 20 + cloud(30, 0)
    assert copy_groups(features, np.zeros(30, int), np.ones(30, bool)).tolist() == [*range(30)]


def test_one_burst_is_learned_but_gets_no_figure(empty, capsys):
    burst = bursts(cloud(1, 2, axis=2), 3)
    taught = empty.teach({"a": cloud(9, 0, axis=0), "b": cloud(6, 1, axis=1), "c": burst})
    assert [(one.examples, one.f1) for one in by_word(taught).values()] == [
        (9, 1),
        (6, 1),
        (5, None),
    ]
    assert next(empty.tag(burst[0] + 0.01)).words == ["c"]
    print_taught(taught)
    printed = capsys.readouterr().out
    assert "100% right, of 15 photos. Always answering 'a' would get 60%." in printed
    assert "not near copies" in printed


def test_one_photo_of_a_told_word_gives_no_figure(photos, tmp_path):
    words = Vocabulary(tmp_path / "told.words", perceiver="captioned")
    words.tell("red", "blue", of="colour")
    taught = words.label(photos.taught / "red-left-0.png", "red")
    assert (by_word(taught)["red"].examples, by_word(taught)["red"].f1) == (1, None)
    assert taught.words[0].family_quality.accuracy is None


def test_words_that_are_alike_are_named_and_only_a_real_slip_is_doubted(empty, capsys):
    slip = cloud(1, 3, axis=0)
    labels = {"a": cloud(30, 0, 0), "b": cloud(30, 1, 0), "c": [cloud(30, 2, 1), slip]}
    taught = empty.teach(labels)
    assert taught.words[0].family_quality.confused == [["a", "b"]]
    assert [one.label for one in taught.suspects] == ["c"]
    print_taught(taught)
    assert "The model cannot tell 'a' from 'b'." in capsys.readouterr().out
