"""The English that the grammar knows: its small words, comparisons and general nouns."""

from collections.abc import Mapping

from showtell_lib.definitions.tokenizer import Key, key_of


def _table(phrases_by_meaning: Mapping[str, str]) -> dict[Key, str]:
    return {
        key_of(phrase): meaning
        for meaning, phrases in phrases_by_meaning.items()
        for phrase in phrases.split(", ")
    }


KEYWORDS = _table(
    {
        "AND": "and, &, &&, as well as, plus",
        "OR": "or, |, ||, /, and/or, or else",
        "COMMA": ",, ;, 、",
        "NOT": "not, !, never",
        "NON": "non",
        "NO": "no",
        "LINK NOT": "isn't, aren't, isnt",
        "LINK NO": "doesn't have, don't have, does not have, do not have, hasn't, lacks, lacking",
        "LINK WITHOUT": "without",
        "BUT": "but, but also, but only, yet, though",
        "EXCEPT": "except, except for, excluding, unless, other than, apart from, minus, all but",
        "EITHER": "either, any of",
        "NEITHER": "neither, none of",
        "NOR": "nor",
        "BOTH": "both, all of",
        "OPEN": "(, [, {",
        "CLOSE": "), ], }",
        "ARTICLE": "a, an, the, any, some, all, every",
        "LINK": "that, which, who, whose, where, when, if, with, in, of, is, are, has, have, "
        "having, that's, it's, it, its, they, they're, showing, shows, containing, contains, "
        "isn't only, isn't just, aren't only, aren't just",
        "": "also, only, not only, not just, combination of, kind of, type of, sort of",
    }
)
"""Each phrase, with the terminals of the grammar that it stands for."""

COMPARISONS = _table(
    {
        "==": "equal to, equals, =, ==",
        "!=": "not equal to, does not equal, !=",
        ">": "greater than, more than, above, over, >",
        ">=": "greater than or equal to, at least, >=",
        "<": "lesser than, less than, fewer than, below, under, <",
        "<=": "lesser than or equal to, less than or equal to, at most, <=",
        "!>": "not greater than, not more than, no more than, !>",
        "!<": "not lesser than, not less than, no less than, !<",
    }
)

EMPTY_NOUNS = (
    "thing", "object", "item", "one", "something", "anything", "everything", "those", "stuff",
    "photo", "photograph", "picture", "image", "example",
)  # fmt: skip
"""Nouns that say nothing of any subject."""

SUBJECT_NOUNS = (
    "card", "piece", "tile", "token", "symbol", "shape", "figure", "pattern", "colour", "color",
    "coloured", "colored", "shaped", "product", "part", "sample", "specimen", "species", "animal",
    "bird", "plant", "person", "someone", "scene", "shot", "document", "page", "kind", "type",
)  # fmt: skip
"""Nouns that name a whole subject. One that is nearly a known word is taken for a misspelling."""
