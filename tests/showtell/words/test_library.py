"""Learning from unlabelled photos, and what an exported model may hold of the labelled ones."""

import numpy as np
import onnx
import pytest

from core import UsageError, WordText, unit_rows
from core.prompts import prompts
from exports import Model
from showtell import Vocabulary
from showtell.words.decisions.qualities import are_qualities
from tests.showtell.swatches import COLOURS, night, swatch, write_nights, write_swatches


@pytest.fixture
def library(tmp_path):
    return write_swatches(tmp_path / "library", range(6)).parent


@pytest.fixture
def told(tmp_path):
    words = Vocabulary(tmp_path / "a.words", perceiver="captioned")
    words.tell(*COLOURS, of="colour")
    return words


def logits(words, photos):
    return np.log([[one.scores[w] + 1e-40 for w in sorted(COLOURS)] for one in words.tag(photos)])


def test_a_library_is_kept_in_the_file_and_can_be_undone(told, library, showtell, tmp_path):
    new = [swatch(colour, "left", 70) for colour in COLOURS]
    before = logits(told, new)
    assert showtell("teach", told.path, "--library", library).code == 0
    after = logits(told, new)
    assert np.abs(after - before).max() > 1
    assert not told.teach(library=library).changed
    np.testing.assert_allclose(logits(told, new[:1]), after[:1], atol=1e-4)

    at_once = tmp_path / "b.words"
    flags = ["--of", "colour", "--perceiver", "captioned", "--library", library]
    assert showtell("tell", at_once, *COLOURS, *flags).code == 0
    np.testing.assert_allclose(logits(Vocabulary(at_once), new), after, atol=1e-3)

    told.export(tmp_path / "a.onnx")
    scores = Model(tmp_path / "a.onnx").run(told.embed(new).features)["scores"]
    np.testing.assert_allclose(scores, np.exp(after), atol=1e-4)
    assert str(library).encode() not in told.path.read_bytes()
    told.undo()
    np.testing.assert_array_equal(logits(told, new), before)


def test_copies_of_one_photo_are_no_library(told):
    new = [swatch(colour, "left", 70) for colour in COLOURS]
    before, one = logits(told, new), told.embed(new[0]).features
    told.teach(library=one * np.linspace(1, 2, 40, dtype=np.float32)[:, None])
    np.testing.assert_array_equal(logits(told, new), before)


def test_a_word_is_rare_only_if_it_came_when_the_others_were_well_known(tmp_path):
    words = Vocabulary(tmp_path / "a.words", perceiver="captioned")
    counts = {"red": 5, "green": 5, "blue": 2}
    words.teach({w: [swatch(w, "left", n) for n in range(counts[w])] for w in counts}, family="c")
    words.label({colour: swatch(colour, "left", 9) for colour in ("red", "green")})
    words.rename("blue", "navy blue")
    words.label(swatch("red", "left", 10), "c=rde")
    words.label(night("top", 0), "c=black")
    assert words.families()["c"].rare == ("rde",)
    new = [swatch(colour, "left", 70) for colour in COLOURS]
    assert [one.words for one in words.tag(new)] == [["red"], ["green"], ["navy blue"]]


def test_a_library_that_cannot_help_is_refused_and_changes_nothing(words, told, library, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    for vocabulary, folder, cause in ((words, library, "does not read"), (told, empty, "no photo")):
        content = vocabulary.path.read_bytes()
        with pytest.raises(UsageError, match=cause):
            vocabulary.teach(library=folder)
        assert vocabulary.path.read_bytes() == content


@pytest.mark.parametrize(
    "filler", ["It grows in the open and is often seen. ", "無色的東西很常見。", "and "]
)
def test_a_long_description_is_read_to_its_end(filler):
    parts = prompts(WordText("x", description=filler * 40 + "Its petals are blue."))
    assert "blue." in parts[-1]
    assert max(len(part.encode()) for part in parts) < 210


@pytest.mark.parametrize("chosen", [None, list(COLOURS)])
@pytest.mark.parametrize("nones", [1, 4])
def test_no_row_of_a_model_is_a_taught_photo(tmp_path, library, chosen, nones):
    words = Vocabulary(tmp_path / "a.words", perceiver="captioned")
    others = [
        np.random.default_rng(n).integers(256, size=(16, 16, 3), dtype="u1") for n in range(nones)
    ]
    words.teach(library / "labels.csv", none=others)
    words.teach(nights := write_nights(tmp_path / "light", range(5)))
    words.export(tmp_path / "a.onnx", words=chosen)
    taught = words.embed([library, nights, others]).features
    constants = map(onnx.numpy_helper.to_array, onnx.load(tmp_path / "a.onnx").graph.initializer)
    tables = [t for one in constants for t in (np.atleast_2d(one), np.atleast_2d(one).T)]
    cosines = unit_rows(np.vstack([t for t in tables if t.shape[1] == 48])) @ unit_rows(taught).T
    # Swatches of one kind are all alike, so the limit is the nearest that two of them come.
    among = unit_rows(taught) @ unit_rows(taught).T - np.eye(len(taught))
    assert cosines.max() < (1 + among.max()) / 2 + (1 - among.max()) * 0.45
    assert np.abs(cosines[:, 46:]).max() < 0.95
    if chosen:
        assert cosines[:, 36:46].max() < 0.9
    model = Model(tmp_path / "a.onnx")
    guesses = [np.compress(row, model.words)[0] for row in model.run(taught)["guesses"]]
    assert guesses == [one.guesses["colour"] for one in words.tag(taught)]


@pytest.mark.parametrize(
    ("names", "open_"),
    [
        (["blurry"], True),
        (["in focus", "out-of-focus"], True),
        (["good", "too dark", "motion blur"], True),
        (["dark chocolate", "milk chocolate"], False),
        (["good", "bad"], False),
        (["dark", "milk"], False),
    ],
)
def test_words_for_how_a_photo_was_taken_are_known(names, open_):
    assert are_qualities(names) == open_


def test_a_word_such_as_blurry_applies_to_photos_of_any_subject(tmp_path):
    shown = {w: [swatch(c, "left", n) for n in range(5)] for w, c in (("a", "red"), ("b", "blue"))}
    unfamiliar = []
    for names in (("blurry", "sharp"), ("ripe", "unripe")):
        words = Vocabulary(tmp_path / f"{names[0]}.words", perceiver="thumbnail")
        words.teach(dict(zip(names, shown.values(), strict=True)))
        unfamiliar.append(next(words.tag(night("top", 0))).unfamiliar)
    assert unfamiliar == [False, True]
