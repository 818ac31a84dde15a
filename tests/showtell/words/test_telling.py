"""`tell`: which family its words join, and what it refuses."""

import json

import pytest

from core import UsageError
from showtell import Vocabulary
from tests.showtell.swatches import COLOURS, swatch, write_sheet


@pytest.fixture
def empty(tmp_path):
    return Vocabulary(tmp_path / "a.words", perceiver="captioned")


def families(words):
    return {name: family.named for name, family in words.families().items()}


def test_from_names_to_sorted_folders(showtell, photos, tmp_path):
    file, sheet, out = tmp_path / "a.words", tmp_path / "check.csv", tmp_path / "sorted"
    assert showtell("tell", file, *COLOURS, "--of", "colour", "--perceiver", "captioned").code == 0
    assert {one["kind"] for one in json.loads(showtell("words", file, "--json").out)} == {"told"}
    assert showtell("review", file, photos.taught, "-o", sheet, "--top", 9).code == 0
    assert showtell("teach", file, sheet, "--all-checked").code == 0
    assert len(json.loads(showtell("photos", file, "--json").out)) == 9
    assert showtell("sort", file, photos.new, "-o", out).code == 0
    assert sorted(f"{path.parent.name} {path.stem}" for path in out.glob("*/*")) == [
        f"{colour} {colour}-{side}-100" for colour in sorted(COLOURS) for side in ("left", "right")
    ]


def test_a_description_gives_a_meaningless_name_its_meaning(empty):
    empty.tell("type_1: mostly red", "type_2:  mostly   blue", "16:9", family="type")
    assert {one.word: one.description for one in empty.words()} == {
        "16:9": None,
        "type_1": "mostly red",
        "type_2": "mostly blue",
    }
    guesses = [one.guesses["type"] for one in empty.tag([swatch("blue", "left", 0)])]
    assert guesses == ["type_2"]
    assert not empty.tell("type_1").changed


@pytest.mark.parametrize(
    ("words", "flags", "expected"),
    [
        (["blue"], {}, {"colour": ["blue", "green", "red"]}),
        (["red,", "blue"], {}, {"colour": ["blue", "green", "red"]}),
        (["left", "right"], {}, {"colour": ["green", "red"], "kind": ["left", "right"]}),
        (["left"], {"family": "left"}, {"colour": ["green", "red"], "left": ["left"]}),
        (["red", "top"], {"of": "hat"}, {"colour": ["green", "red"], "hat": ["hat:red", "top"]}),
    ],
)
def test_further_words_find_their_family(empty, words, flags, expected):
    empty.tell("red", "green", of="colour")
    empty.tell(*words, **flags)
    assert families(empty) == expected


def test_a_sheet_headed_label_teaches_the_told_family(empty, photos, tmp_path):
    empty.tell(*COLOURS, of="colour")
    rows = [[photos.taught / f"{colour}-left-0.png", colour] for colour in ("red", "blue")]
    empty.teach(write_sheet(tmp_path / "a.csv", [["image", "label"], *rows]))
    assert families(empty) == {"colour": ["blue", "green", "red"]}
    assert [one.kind for one in empty.words()] == ["shown", "told", "shown"]


def test_one_word_among_two_families_must_name_its_own(empty):
    empty.tell("red", "green", of="colour")
    empty.tell("left", "right", of="side")
    with pytest.raises(UsageError, match="with --family: colour, side"):
        empty.tell("blue")


def test_a_perceiver_with_no_text_side_says_so_and_makes_no_file(showtell, tmp_path):
    ran = showtell("tell", tmp_path / "a.words", "red", "blue", "--perceiver", "thumbnail")
    assert (ran.code, "has no text side" in ran.err) == (2, True)
    assert not (tmp_path / "a.words").exists()


def test_a_learner_that_ignores_names_is_not_replaced_unasked(empty, photos):
    empty.teach(photos.sheet, learner="ridge")
    with pytest.raises(UsageError, match="--family colour --learner lda-text"):
        empty.tell("teal", family="colour")


def test_a_list_in_one_argument_is_not_taken_for_a_word(empty):
    with pytest.raises(UsageError, match="looks like a list"):
        empty.tell("red,green, blue")
    empty.tell("red, dark:", "1,000", family="kind")
    assert families(empty) == {"kind": ["1,000", "red, dark"]}
