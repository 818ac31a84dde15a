import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell_lib.definitions import (
    DefinitionError,
    Is,
    Lexicon,
    parse_count_query,
    probability,
    truth,
)

SHAPES = Lexicon(
    families={"colour": ["red", "green"], "shape": ["oval", "diamond", "squiggle"]},
    words=["striped", "cat", "dog"],
    definitions={"lucky": Is("red")},
)
KINDS = list(itertools.product(*SHAPES.families.values()))
PHOTOS = [
    photo for size in range(5) for photo in itertools.combinations_with_replacement(KINDS, size)
]


def holds(query, photo):
    words = {word: np.array([word in thing for thing in photo], bool) for word in SHAPES.known}
    return query.holds(lambda expression: truth(expression, SHAPES, words))


def fits(python, photo):
    """By a Python expression in which n(...) counts the objects that have all the words."""
    names = {word: word for word in SHAPES.known}
    return eval(python, names | {"n": lambda *ws: sum(set(ws) <= set(thing) for thing in photo)})


@pytest.mark.parametrize(
    ("english", "python"),
    [
        ("at least three ovals", "n(oval) >= 3"),
        ("3+ ovals", "n(oval) >= 3"),
        ("an oval", "n(oval) >= 1"),
        ("red ovals", "n(red, oval) >= 1"),
        ("Exactly 2 lucky things", "n(red) == 2"),
        ("two ovals", "n(oval) == 2"),
        ("a single oval", "n(oval) == 1"),
        ("two or three ovals", "n(oval) in (2, 3)"),
        ("between 1 and 3 ovals", "1 <= n(oval) <= 3"),
        ("1-2 ovals", "1 <= n(oval) <= 2"),
        ("no more than two ovals", "n(oval) <= 2"),
        ("fewer than 2 ovals", "n(oval) < 2"),
        ("more than one oval", "n(oval) > 1"),
        ("at least 3 objects", "n() >= 3"),
        ("photos without ovals or diamonds", "n(oval) + n(diamond) == 0"),
        ("neither ovals nor diamonds", "n(oval) + n(diamond) == 0"),
        ("two red things that are neither ovals nor diamonds", "n(red, squiggle) == 2"),
        (
            "no red ovals and two or more green diamonds",
            "not n(red, oval) and n(green, diamond) > 1",
        ),
        ("an oval but not a diamond", "n(oval) > 0 and n(diamond) == 0"),
        ("an oval, a diamond, or 2 squiggles", "n(oval) + n(diamond) > 0 or n(squiggle) == 2"),
        ("an oval and (no red or 2 diamonds)", "n(oval) > 0 and (not n(red) or n(diamond) == 2)"),
        ("at least 2 ovals that are not red", "n(green, oval) >= 2"),
        ("more ovals than diamonds", "n(oval) > n(diamond)"),
        ("fewer red things than ovals, and a squiggle", "n(red) < n(oval) and n(squiggle) > 0"),
    ],
)
def test_a_count_picks_the_photos_that_a_person_would_and_its_reading_reads_back(english, python):
    query = parse_count_query(english, SHAPES)
    assert [holds(query, photo) for photo in PHOTOS] == [fits(python, photo) for photo in PHOTOS]
    assert parse_count_query(str(query), SHAPES).expression == query.expression


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("an oval and a diamond or a squiggle", "ambiguous"),
        ("two red and three green ovals", "'oval' could describe 'red' too"),
        ("two red ovals and three green ones", "does not say of what"),
        ("an oval without diamonds", "its own number"),
        ("an oval with 2 diamonds", "its own number"),
        ("cats and dogs", "its own number"),
        ("neither cats, dogs nor ovals", "Cannot read that list"),
        ("only ovals", "ambiguous"),
        ("not oval", "ambiguous"),
        ("every oval is red", "ambiguous"),
        ("the ovals are red", "ambiguous"),
        ("a few ovals", "is no number"),
        ("at least 2", "counts nothing"),
        ("more ovals", "than what"),
        ("more red ovals than ovals", "Nothing can be"),
        ("at least 2 ovals and at most 1 oval", "contradiction"),
        ("two ovls", "Did you mean 'oval'"),
        ("", "names no word"),
    ],
)
def test_an_unclear_count_is_refused_with_its_cause(text, message):
    with pytest.raises(DefinitionError, match=message):
        parse_count_query(text, SHAPES)


def test_a_known_word_is_not_silently_taken_for_a_number():
    lexicon = Lexicon(words=["two", "oval", "no entry", "single"])
    with pytest.raises(DefinitionError, match="'two' is a known word"):
        parse_count_query("two ovals", lexicon)
    texts = ["at least two ovals", "twenty-one two ovals", "no entry", "a single oval"]
    assert [str(parse_count_query(text, lexicon)) for text in texts] == [
        "at least 2 oval",
        "exactly 21 (two and oval)",
        'at least 1 "no entry"',
        "at least 1 (single and oval)",
    ]


@pytest.mark.parametrize("objects", [0, 1, 3])
@pytest.mark.parametrize(
    "text",
    [
        "no red ovals",
        "between 1 and 2 ovals",
        "no ovals or at least 2 ovals",
        "more red things than ovals",
        "an oval or exactly 2 red things",
    ],
)
def test_the_probability_is_the_sum_over_every_photo_that_fits(text, objects):
    random, chances = np.random.default_rng(0), {}
    for words in SHAPES.families.values():
        chances |= zip(words, random.dirichlet(np.ones(len(words)), objects).T, strict=True)
    query = parse_count_query(text, SHAPES)
    expected = sum(
        np.prod([chances[word][at] for at, thing in enumerate(photo) for word in thing])
        for photo in itertools.product(KINDS, repeat=objects)
        if holds(query, photo)
    )
    found = query.probability(lambda expression: probability(expression, SHAPES, chances))
    assert found == pytest.approx(expected, abs=1e-6)


SOUP = "red ovals diamond a no not two 3 or more than at least and , ( ) with neither nor photos"


@given(st.lists(st.lists(st.sampled_from(SOUP.split()), max_size=8).map(" ".join), max_size=20))
def test_any_jumble_is_refused_with_a_message_or_has_a_reading_that_means_the_same(texts):
    for text in texts:
        try:
            query = parse_count_query(text, SHAPES)
        except DefinitionError:
            continue
        again = parse_count_query(str(query), SHAPES)
        assert [holds(again, p) for p in PHOTOS[::9]] == [holds(query, p) for p in PHOTOS[::9]]
