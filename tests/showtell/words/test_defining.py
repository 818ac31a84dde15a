import numpy as np
import pytest

from showtell import ShowtellError, Vocabulary
from tests.showtell.swatches import night, swatch


def found(words, query, photos):
    return {tagged.photo.stem[:-4] for _, tagged in words.find(query, photos).matches}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("red", {"red-left", "red-right"}),
        ("Red things that are not left", {"red-right"}),
        ("neither red nor green", {"blue-left", "blue-right"}),
        ("left and (red or blue)", {"red-left", "blue-left"}),
        ("any right card except reds and greens", {"blue-right"}),
    ],
)
def test_find_gives_the_photos_that_fit(words, photos, query, expected):
    assert found(words, query, photos.new) == expected


def test_a_defined_words_score_follows_from_its_parts(words):
    assert words.define("a lucky card is red or green but not left").reading == (
        "(red or green) and not left"
    )
    features = words.embed([swatch("red", "left", 50), swatch("red", "right", 50)]).features
    words.teach(strictness=0)
    scores = next(words.tag(features.mean(axis=0))).scores
    assert 0.05 < scores["left"] < 0.95
    expected = (scores["red"] + scores["green"]) * (1 - scores["left"])
    assert scores["lucky card"] == pytest.approx(expected, abs=1e-6)


def test_a_negation_does_not_find_another_subject(words, photos):
    words.teach(photos.nights)
    assert not words.find("not red", photos.nights).matches
    either = words.find("red or top", [photos.new, night("top", 50), night("bottom", 50)])
    assert len(either.matches) == 3


def test_find_ranks_by_score_and_keeps_the_top(words, photos):
    everything = words.find("not blue", photos.taught).matches
    scores = [score for score, _ in everything]
    assert len(scores) == 20
    assert np.all(np.diff(scores) <= 0)
    assert [score for score, _ in words.find("not blue", photos.taught, top=3).matches] == scores[
        :3
    ]


def test_a_definition_follows_a_part_that_is_redefined(words, photos):
    words.define("warm means red")
    words.define("if a card is warm and left, then it is cosy")
    words.define("warm means green")
    assert found(words, "cosy", photos.new) == {"green-left"}


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("odd means gren", "green"),
        ("odd means red and green", "exclude each other"),
        ("odd means not red and not green and not blue", "Nothing can be"),
        ("odd means left and red or blue", "ambiguous"),
        ("warm means cosy", "cycle"),
        ("red means left", "is a taught word"),
    ],
)
def test_a_bad_definition_is_refused_and_changes_nothing(words, sentence, message):
    words.define("warm means red")
    words.define("cosy means warm and left")
    before = words.path.read_bytes()
    with pytest.raises(ShowtellError, match=message):
        words.define(sentence)
    assert words.path.read_bytes() == before


def test_a_word_that_others_rest_on_goes_only_with_them(words):
    words.define("warm means red")
    words.define("cosy means warm and left")
    for name in ("red", "colour"):
        with pytest.raises(ShowtellError, match="defined on it: 'warm', 'cosy'"):
            words.forget(name)
    words.forget("red", "warm", "cosy")
    assert [known.word for known in words.words()] == ["blue", "green", "left", "right"]


def test_relabelling_cannot_take_a_word_from_under_a_definition(blank):
    groups = {c: [swatch(c, "left", seed) for seed in range(3)] for c in ("red", "green", "blue")}
    blank.teach(groups)
    blank.define("warm means red")
    with pytest.raises(ShowtellError, match="'warm' is defined on it"):
        blank.label(groups["red"][0], "green")


def test_forgetting_one_of_two_words_keeps_the_other(words):
    words.forget("right")
    assert next(words.tag(swatch("red", "left", 50))).words == ["red", "left"]
    assert next(words.tag(swatch("red", "right", 50))).words == ["red"]


def test_words_may_have_several_parts_in_any_script(blank):
    names = {"red": "Ярко красный", "green": "绿色", "blue": "navy-blue"}
    blank.teach({name: [swatch(c, "left", s) for s in range(3)] for c, name in names.items()})
    assert blank.define("тёплый means ярко красный or 绿色").reading == "ярко красный or 绿色"
    assert next(blank.tag(swatch("green", "left", 9))).words == ["绿色", "тёплый"]


def test_the_files_name_is_a_general_noun(words, photos):
    with pytest.raises(ShowtellError, match="Unknown word 'shoes'"):
        words.find("red shoes", photos.new)
    shoes = Vocabulary(words.path.rename(words.path.with_name("my-shoes.words")))
    assert found(shoes, "a shoe that is red and left", photos.new) == {"red-left"}
