"""Words named with their family: "the colour is red or green", and "fruit:orange".

Where two families share a spelling, the later word's name is `family:word`. Naming the family
chooses between them.
"""

from collections.abc import Sequence

import attrs

from showtell_lib.definitions.expressions import DefinitionError, Expression, Is, any_of, negation
from showtell_lib.definitions.keywords import GENERAL_NOUNS, leading_phrase, phrases
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.name_matching import Names
from showtell_lib.definitions.tokenizer import Token

_VERBS = phrases(
    {
        "is": "is, are, is either, are either, is one of, is any of",
        "is not": "is not, are not, isn't, aren't, isnt, is neither, are neither, is none of, "
        "is anything but, is anything except, is other than",
        "=": ":, =, ==, equals, is equal to",
        "= not": "!=, : not, = not, is not equal to",
    }
)
_ORS = phrases({"or": "or, nor, /, |"}) | {(",", "or"): "or", (",", "nor"): "or"}
_JOINS = _ORS | {(",",): "comma"}
_OWNERS = phrases({"of": "of the, of this, of a, in the, in this, on the, on this"})
_NOUNS = Names(GENERAL_NOUNS)


@attrs.frozen
class FamilyClause:
    family: str
    meaning: Expression
    length: int
    """How many tokens it takes."""
    is_name: bool
    """Whether it is written as one word, as "fruit:orange" is."""


def family_clause(
    tokens: Sequence[Token], lexicon: Lexicon, subjects: Names | None
) -> FamilyClause | None:
    """The clause that the tokens start with, if there is one.

    A family among `subjects` may stand for the thing itself, as in "if the flower is red". With
    None, any family may.
    """
    at = int(tokens[0].folded == "the")
    if not (found := lexicon.family_names.starting(tokens[at:])):
        return None
    family, named = lexicon.family_spellings[found[0]], tokens[at : at + found[1]]
    at += found[1]
    if (of := leading_phrase(_OWNERS, tokens[at:])) and _NOUNS.named(tokens[at + of[1] :][:1]):
        at += of[1] + 1
    if not (verb := leading_phrase(_VERBS, tokens[at:])):
        return None
    is_name = [t.folded + t.before for t in tokens[at : at + verb[1]]] == [":"]
    is_name = is_name and not any(token.before for token in tokens[at + 1 : at + 2])
    at += verb[1]
    if not (first := _member(tokens[at:], family, lexicon)):
        is_subject = subjects is None or subjects.named(named) or lexicon.names.named(named)
        if verb[0].startswith("=") or not is_subject:
            _refuse_other_word(tokens[at:], family, lexicon, strictly=verb[0].startswith("="))
        return None
    words, at = [first[0]], at + first[1]
    joins = _JOINS
    while not is_name and (join := leading_phrase(joins, tokens[at:])):
        more = _member(tokens[at + join[1] :], family, lexicon)
        # In "whose colour is red or green ovals", the last colour may start a phrase of its own.
        if not more or lexicon.names.starting(tokens[at + join[1] + more[1] :]):
            break
        words, at = [*words, more[0]], at + join[1] + more[1]
        joins = _ORS if join[0] == "or" else joins  # A comma after the "or" ends the list.
    meaning = any_of(map(Is, words))
    return FamilyClause(family, negation(meaning) if "not" in verb[0] else meaning, at, is_name)


def _member(tokens: Sequence[Token], family: str, lexicon: Lexicon) -> tuple[str, int] | None:
    """The family's word that the tokens start with, perhaps after an article, and its length."""
    words = lexicon.families[family]
    spellings = {word.removeprefix(f"{family}:"): word for word in words} | {w: w for w in words}
    names = Names(spellings)
    for at in _starts(tokens):
        found, longer = names.starting(tokens[at:]), lexicon.names.starting(tokens[at:])
        if found and not (longer and longer[1] > found[1]):
            return spellings[found[0]], at + found[1]
    return None


def _starts(tokens: Sequence[Token]) -> tuple[int, ...]:
    return (1, 0) if tokens and tokens[0].folded in ("a", "an") else (0,)


def _refuse_other_word(
    tokens: Sequence[Token], family: str, lexicon: Lexicon, *, strictly: bool
) -> None:
    """Another family's word would be read of that family: "the background is red"."""
    found = next(
        filter(None, (lexicon.names.starting(tokens[at:]) for at in _starts(tokens))), None
    )
    if found is None and not (strictly and tokens):
        return
    word = found[0] if found else tokens[0].text
    if strictly or len(lexicon.families.get(lexicon.family_of.get(word, ""), ())) > 1:
        choices = ", ".join(w.removeprefix(f"{family}:") for w in lexicon.families[family][:20])
        alone = f" For {word!r} itself, leave {family!r} out." if found else ""
        raise DefinitionError(f"{word!r} is not a word of {family!r}, which has: {choices}.{alone}")
