import json
from pathlib import Path

import numpy as np
import pytest

from showtell import search
from showtell.words.inference.search import similarities
from tests.showtell.swatches import night


def names(ran):
    return [Path(line).stem.removesuffix("-100") for line in ran.lines]


def test_a_text_finds_photos_with_no_words_file(showtell, photos, tmp_path):
    flags = ["--perceiver", "captioned", "--html", tmp_path / "found.html"]
    ran = showtell("search", "blue on the right", photos.new, *flags)
    assert (names(ran)[0], len(ran.lines)) == ("blue-right", 6)
    assert (tmp_path / "found.html").read_text().count("<img") == 6


def test_a_photo_finds_its_like_and_taught_words_narrow_it(showtell, words, photos):
    like = ["search", "--like", photos.taught / "red-left-0.png", photos.new, "--words", words.path]
    assert names(showtell(*like, "--top", 1)) == ["red-left"]
    assert names(showtell(*like, "--where", "green")) == ["green-left", "green-right"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["red", ".", "--perceiver", "thumbnail"], "no text side"),
        (["red", ".", "--where", "left"], "--words"),
        (["red"], "and then where"),
        ([" ", ".", "--perceiver", "captioned"], "nothing to search for"),
        (["--like", "lost.png", ".", "--perceiver", "thumbnail"], "lost.png: no such file"),
    ],
)
def test_a_search_that_cannot_be_made_says_why(showtell, arguments, message):
    ran = showtell("search", *arguments)
    assert ran.code > 0
    assert message in ran.err


def test_search_takes_images_from_python():
    pictures = [night("bottom", 0), night("top", 0)]
    found = search(None, pictures, like=night("top", 1), perceiver="thumbnail")
    assert [tagged.photo for _, tagged in found.matches] == pictures[::-1]


def test_a_text_is_compared_with_its_own_columns_only():
    features = np.array([[3, 4, 100], [1, 0, 0]], np.float32)
    assert similarities(features, np.array([3, 4, 0], np.float32)) == pytest.approx([1, 0.6])


def test_a_guess_is_given_behind_a_closed_gate(showtell, words, photos):
    line = json.loads(showtell("tag", words.path, photos.nights, "--format", "jsonl").lines[0])
    assert (line["words"], list(line["guesses"])) == ([], ["colour", "side"])
    assert next(words.tag(photos.new / "blue-left-100.png")).guesses == {
        "colour": "blue",
        "side": "left",
    }


def test_a_flag_may_come_between_the_text_and_the_paths(showtell, photos):
    ran = showtell("search", "blue on the right", "--perceiver", "captioned", photos.new)
    assert names(ran)[0] == "blue-right"
