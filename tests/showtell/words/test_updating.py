"""`label` and `unlabel` in a large family, against fitting it again from every photo."""

import json
import shutil

import numpy as np
import pytest

from showtell import Vocabulary
from showtell.words.storage.words_file import WordsFile
from showtell.words.training import refit
from tests.showtell.swatches import swatch

WORDS, DIM = ("red", "green", "blue"), 48
CENTRES = 1 + 0.3 * np.random.default_rng(0).standard_normal((3, DIM))


def drawn(word, count, seed):
    noise = np.random.default_rng([seed, WORDS.index(word)]).standard_normal((count, DIM))
    return (CENTRES[WORDS.index(word)] + noise).astype(np.float32)


EXAM = np.vstack([drawn(word, 200, 9) for word in WORDS])


def taught(path, sizes=(600, 600, 30), learner="lda-text"):
    words = Vocabulary(path, perceiver="captioned")
    groups = {word: drawn(word, size, 1) for word, size in zip(WORDS, sizes, strict=True)}
    words.teach(groups, family="colour", learner=learner)
    return words


def scores(words):
    return words.snapshot().predict(EXAM).scores


@pytest.fixture
def full_fits(monkeypatch):
    fits, fit = [], refit.fit_family
    monkeypatch.setattr(refit, "fit_family", lambda *given: fits.append(1) or fit(*given))
    return fits


@pytest.mark.parametrize("learner", ["lda-text", "lda"])
@pytest.mark.parametrize("sizes", [(600, 600, 30), (150, 150, 30)])
def test_an_update_comes_near_a_full_fit(tmp_path, full_fits, learner, sizes):
    words = taught(tmp_path / "a.words", sizes, learner)
    before = scores(words)
    for photo in drawn("blue", 10, 2):
        words.label(photo, "blue")
    words.unlabel(*[one.id for one in words.photos("red")[:3]])
    updated = scores(words)
    assert len(full_fits) == 1
    assert words.families()["colour"].counts == {"red": sizes[0] - 3, "green": sizes[1], "blue": 40}

    words.teach()
    assert len(full_fits) == 2
    assert np.abs(updated - scores(words)).mean() < np.abs(before - scores(words)).mean() * 0.7


@pytest.mark.parametrize("learner", ["lda-text", "lda"])
def test_a_label_given_and_taken_away_leaves_the_words_as_they_were(tmp_path, learner):
    words = taught(tmp_path / "a.words", learner=learner)
    before, (photo,) = scores(words), drawn("blue", 1, 2)
    words.label(photo, "blue")
    assert np.abs(scores(words) - before).max() > 0.01
    words.label(photo, "red")
    words.label(photo, "colour=")
    np.testing.assert_allclose(scores(words), before, atol=1e-4)
    for _ in range(3):
        words.undo()
    np.testing.assert_array_equal(scores(words), before)


def test_an_update_reads_only_the_changed_photos_and_the_gates(tmp_path, monkeypatch):
    words = taught(tmp_path / "a.words")
    monkeypatch.setattr(refit, "read_examples", lambda *_: pytest.fail("It read every photo."))
    assert words.label(drawn("red", 1, 2)[0], "red").changed


def test_a_labelled_photo_passes_the_gate_until_it_is_unlabelled(tmp_path, full_fits):
    words, rows = Vocabulary(tmp_path / "a.words"), np.random.default_rng(0).normal(size=(241, 600))
    words.teach({"red": rows[:120] + 3, "green": rows[120:240] + 4}, family="colour")
    odd = rows[-1]
    assert next(words.tag(odd)).unfamiliar
    words.label(odd, "red")
    assert not next(words.tag(odd)).unfamiliar
    words.label(odd, "colour=")
    assert next(words.tag(odd)).unfamiliar
    assert len(full_fits) == 1


def test_unlabelling_a_photo_of_the_gate_or_a_suspect_leaves_a_whole_file(tmp_path):
    words = taught(tmp_path / "a.words")
    head = words.snapshot().head.families["colour"]
    words.unlabel(head.gate.members[0], head.quality["suspects"][0][0])
    assert len(words.label(drawn("red", 1, 2)[0], "red").suspects) == 9
    assert np.isfinite(scores(words)).all()


@pytest.mark.parametrize(
    ("word", "count"), [("blue", 15), ("red", 70), ("colour=teal", 1), ("none", 1)]
)
def test_a_large_change_or_a_new_outcome_is_fitted_in_full(tmp_path, full_fits, word, count):
    words = taught(tmp_path / "a.words")
    words.label(list(drawn("red", count, 2)), word)
    assert (len(full_fits), words.families()["colour"].updates) == (2, 0)


def test_a_learner_that_cannot_update_is_fitted_in_full(tmp_path, full_fits):
    taught(tmp_path / "a.words", learner="ridge").label(drawn("red", 1, 2)[0], "red")
    assert len(full_fits) == 2


def test_statistics_go_with_their_family(tmp_path):
    words = taught(tmp_path / "a.words")
    copy = Vocabulary(shutil.copy(words.path, tmp_path / "b.words"))
    words.rename("colour", "hue")
    copy.forget("colour")
    for one, expected in ((words, ["statistics/hue"]), (copy, [])):
        with WordsFile(one.path).reading() as memory:
            assert [name for name in memory.namespaces() if "statistics" in name] == expected


def test_counter_examples_that_grow_or_go_are_fitted_in_full(tmp_path, full_fits):
    words, greens = Vocabulary(tmp_path / "a.words", perceiver="captioned"), drawn("green", 2, 1)
    words.tell("red", family="colour")
    words.teach({"red": drawn("red", 1_010, 1)}, family="colour", none=greens[:1])
    words.label(greens[1], "none")
    words.label(list(greens), "red")
    assert len(full_fits) == 4
    assert np.isfinite(scores(words)).all()


def test_the_command_says_that_its_checks_are_old_until_teach_makes_them_anew(showtell, tmp_path):
    words = taught(tmp_path / "a.words", (100, 100, 100))
    swatch("red", "left", 0).save(photo := tmp_path / "a.png")
    assert "from the last full fit" in showtell("label", words.path, photo, "red").out
    again = showtell("teach", words.path)
    assert (again.code, "Cross-validated" in again.out, "last full" in again.out) == (
        0,
        True,
        False,
    )


def test_a_label_rewrites_only_its_own_word(tmp_path):
    words = taught(tmp_path / "a.words")
    words.label(drawn("red", 1, 2)[0], "red")
    with WordsFile(words.path).reading() as memory:
        changed = [json.loads(key) for key in memory.names("history/2")]
    assert [name for space, name in changed if space == "words"] == ["red"]
    assert sorted(name for space, name in changed if "statistics" in space) == ["sizes", "sum 2"]


def test_a_label_among_hundreds_of_words_is_an_update(tmp_path, full_fits):
    random = np.random.default_rng(0)
    centres = random.standard_normal((390, 1, 16))
    rows = (centres + 0.1 * random.standard_normal((390, 4, 16))).astype(np.float32)
    words = Vocabulary(tmp_path / "a.words")
    words.teach({f"kind {at}": own[:3] for at, own in enumerate(rows)}, family="kind")
    words.label(rows[7, 3], "kind 7")
    assert len(full_fits) == 1
