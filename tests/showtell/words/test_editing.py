"""Listing, renaming and removing what was taught."""

import json
import shutil

import pytest

from showtell import ShowtellError, Vocabulary
from showtell_lib.sources import ReadOptions
from tests.showtell.swatches import night, swatch, write_sheet


def said(words, *photo):
    return next(words.tag(swatch(*photo, 77))).words


def test_photos_lists_each_taught_photo_with_its_labels(showtell, words, photos):
    listed = json.loads(showtell("photos", words.path, "Red", "--json").out)
    assert len(listed) == 10
    assert listed[0].keys() == {"id", "path", "labels"}
    assert listed[0]["path"] == str(photos.taught / "red-left-0.png")
    assert listed[0]["labels"] == {"colour": "red", "side": "left"}
    assert len(showtell("photos", words.path).lines) == 2 + 30
    assert "Did you mean" in showtell("photos", words.path, "redd").err


def test_a_photo_is_unlabelled_by_id_by_content_or_by_where_it_was(
    showtell, blank, photos, tmp_path
):
    folder = shutil.copytree(photos.taught, tmp_path / "copy")
    blank.teach(folder / "labels.csv")
    (folder / "red-left-0.png").unlink()
    ways = [
        blank.photos("blue")[0].id[:12],
        photos.taught / "green-left-0.png",
        folder / "red-left-0.png",
    ]
    assert showtell("unlabel", blank.path, *ways).out == "Removed 3 taught photos.\n"
    assert [known.quality.examples for known in blank.words()] == [9, 9, 9, 12, 15]
    before = blank.path.read_bytes()
    ran = showtell("unlabel", blank.path, folder / "red-left-1.png", "nowhere.png")
    assert (ran.code, "nowhere.png" in ran.err) == (1, True)
    assert blank.path.read_bytes() == before
    assert blank.unlabel(folder) == 27
    assert blank.words() == []


def test_a_renamed_word_keeps_its_answers_and_its_definitions(words):
    words.define("warm means red and not right")
    words.define("hot means warm")
    words.teach(recall={"red": 0.8})
    words.rename("RED", "Crimson")
    words.rename("warm", "cosy")
    words.rename("colour", "hue")
    assert said(words, "red", "left") == ["crimson", "left", "cosy", "hot"]
    known = {one.word: one for one in words.words()}
    assert (known["crimson"].family, known["crimson"].threshold.target) == ("hue", 0.8)
    assert [known[w].reading for w in ("cosy", "hot")] == ["crimson and not right", "cosy"]
    assert words.photos("crimson")[0].labels == {"hue": "crimson", "side": "left"}


def test_renaming_onto_a_word_of_the_family_merges_them(showtell, words):
    assert showtell("rename", words.path, "green", "blue").out == "Merged green into blue.\n"
    assert [(k.word, k.quality.examples) for k in words.words()][:2] == [("blue", 20), ("red", 10)]
    assert said(words, "green", "left") == ["blue", "left"]
    words.undo()
    assert said(words, "green", "left") == ["green", "left"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("colour", "side", "is taken"), ("red", "none", "none of the words"), ("rde", "a", "red")],
)
def test_a_rename_that_makes_no_sense_is_refused(words, old, new, message):
    with pytest.raises(ShowtellError, match=message):
        words.rename(old, new)
    assert len(words.history().undo) == 1


def test_a_yes_or_no_word_is_renamed(blank):
    blank.teach(
        {
            word: [night(light, s) for s in range(4)]
            for word, light in [("lit", "top"), ("not lit", "bottom")]
        }
    )
    blank.rename("lit", "bright")
    assert next(blank.tag(night("top", 9))).words == ["bright"]


def test_two_families_may_share_a_spelling(showtell, blank, photos, tmp_path):
    rows = [["image", "colour", "flag"]]
    for path in sorted(photos.taught.glob("*.png"), reverse=True):
        colour, side, _ = path.stem.split("-")
        rows.append([path, colour, "blue" if side == "right" else "white"])
    sheet = write_sheet(tmp_path / "both.csv", rows)
    blank.teach(sheet)
    assert said(blank, "blue", "right") == ["blue", "flag:blue"]
    assert said(blank, "red", "right") == ["red", "flag:blue"]
    assert blank.check(sheet).all == 1
    assert len(blank.find("the flag is blue and red", photos.new).matches) == 1
    assert not blank.teach(sheet).changed
    blank.review(photos.taught, tmp_path / "review.csv")
    assert "flag:" not in (tmp_path / "review.csv").read_text()
    assert not blank.teach(tmp_path / "review.csv", read=ReadOptions(all_checked=True)).changed
    assert not blank.label(photos.taught / "red-right-0.png", "flag:blue", "colour:red").changed
    blank.rename("flag", "ensign")
    assert said(blank, "red", "right") == ["red", "ensign:blue"]
    blank.rename("ensign:blue", "navy")
    assert said(blank, "red", "right") == ["red", "navy"]


def test_many_photos_are_labelled_in_one_step(words):
    reds, blues = ([swatch(c, "left", s) for s in (50, 51)] for c in ("red", "blue"))
    words.label({"red": reds, "colour=blue": blues})
    assert [known.quality.examples for known in words.words()][:3] == [12, 10, 12]
    assert words.history().undo[0] == "label 4 photos red colour=blue"


def test_the_labels_are_written_as_a_sheet_that_teaches_the_same(words, blank, tmp_path):
    words.write_labels(tmp_path / "out.csv")
    assert blank.teach(tmp_path / "out.csv").words == words.words()


@pytest.mark.parametrize(
    ("said", "change"),
    [
        ("red", lambda other: other.rename("red", "crimson")),
        ("red", lambda other: other.rename("red", "blue")),
        ("red", lambda other: other.forget("red")),
        ("none", lambda other: other.rename("colour", "hue")),
    ],
)
def test_a_label_does_not_bring_back_what_went_while_it_ran(words, photos, said, change):
    def slowly():
        change(Vocabulary(words.path))
        yield photos.new / "red-left-100.png"

    with pytest.raises(ShowtellError, match="renamed or removed while this ran"):
        words.label(slowly(), said)
    assert not words.history().undo[0].startswith("label")


def test_a_label_lands_while_another_word_is_renamed(words, photos):
    def slowly():
        Vocabulary(words.path).rename("blue", "navy")
        yield photos.new / "red-left-100.png"

    words.label(slowly(), "red")
    assert words.families()["colour"].counts == {"green": 10, "navy": 10, "red": 11}


def test_words_may_be_given_in_a_list_and_anything_else_is_one_message(tmp_path, photos):
    words, photo = Vocabulary(tmp_path / "a.words", perceiver="captioned"), photos.new
    words.tell(["red", "green"], "blue", family="colour")
    words.label(photo := photo / "red-left-100.png", ["red"])
    assert (words.unlabel([photo]), words.forget(["blue"])) == (1, ["blue"])
    assert [known.word for known in words.words()] == ["green", "red"]
    for wrong in (7, None, {"rose": "a flower"}):
        with pytest.raises(ShowtellError, match="as text"):
            words.tell(wrong)
