"""The English that the grammar knows: its small words, comparisons, general nouns and hedges."""

from collections.abc import Mapping, Sequence

from showtell_lib.definitions.tokenizer import Key, Token, key_of

LONGEST_PHRASE = 6


def phrases(phrases_by_meaning: Mapping[str, str]) -> dict[Key, str]:
    """Each phrase's meaning, from each meaning's phrases with commas between them."""
    return {
        key_of(phrase): meaning
        for meaning, listed in phrases_by_meaning.items()
        for phrase in listed.split(", ")
    }


def leading_phrase(table: Mapping[Key, str], tokens: Sequence[Token]) -> tuple[str, int] | None:
    """The meaning and length of the longest of the table's phrases that `tokens` start with."""
    key = tuple(token.folded for token in tokens[:LONGEST_PHRASE])
    lengths = range(len(key), 0, -1)
    return next(((table[key[:n]], n) for n in lengths if key[:n] in table), None)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYWORDS = phrases(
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
        "LINK": "that, which, who, whose, where, when, whenever, if, with, in, of, is, are, has, "
        "have, having, that's, it's, it, its, they, their, they're, showing, shows, containing, "
        "contains, isn't only, isn't just, aren't only, aren't just",
        "": "also, only, not only, not just, combination of, kind of, type of, sort of",
    }
)
"""Each phrase, with the terminals of the grammar that it stands for."""

COMPARISONS = phrases(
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

GENERAL_NOUNS = (*EMPTY_NOUNS, *SUBJECT_NOUNS)

DENIALS = _words(
    "not never neither nor isn't aren't isnt can't cannot cant won't doesn't don't wasn't "
    "shouldn't couldn't wouldn't mustn't hardly scarcely unlikely !"
)

HEDGES = _words(
    "probably maybe perhaps possibly presumably apparently arguably supposedly allegedly "
    "seemingly potentially conceivably usually normally typically generally often sometimes "
    "occasionally rarely seldom frequently commonly basically essentially roughly kinda sorta "
    "definitely certainly surely obviously actually hopefully"
)
"""Words that say how sure the speaker is, or how often something holds."""

QUALIFIERS = _words(
    "almost nearly barely mostly mainly partly somewhat rather quite fairly likely more less most "
    "least some many few several only just even still now no can may might must will seem look "
    "looks appear become count counts gets get"
)
"""Words that qualify a statement, but may be part of a name: "tin can", "a likely winner"."""

CLAUSE_WORDS = _words(
    "is are was were be been being has have had does do did could should would shall seems "
    "appears becomes tends qualifies it its it's they them they're their we you me he she this "
    "these those that that's there which who whose what where when whenever if iff unless until "
    "because since while although though whether provided assuming given suppose supposing else "
    "otherwise then or but except also always think guess believe say wherever whereas insofar , ;"
)
"""Words that make a clause of a name of several words."""
