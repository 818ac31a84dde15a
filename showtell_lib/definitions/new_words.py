"""What may name a new word. A clause, a hedge or a denial may not, unless it is quoted."""

import re
from collections.abc import Sequence
from itertools import pairwise

from showtell_lib.definitions.expressions import DefinitionError
from showtell_lib.definitions.keywords import (
    CLAUSE_WORDS,
    DENIALS,
    EMPTY_NOUNS,
    GENERAL_NOUNS,
    HEDGES,
    KEYWORDS,
    QUALIFIERS,
)
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.plurals import singular
from showtell_lib.definitions.tokenizer import Token, text_of

_NAMING_VERBS = ("means", "refers to", "stands for", "is defined as", "as", ":", "=", ": =", "be")
_ADVERB = re.compile(r".{2,}(al|ive|ent|ant|ab|ib|ous|ed|ing|ari|ate|ct)ly")
_ENDS_NO_NAME = ("just", "only", "even", "too", "really", "simply", "then", "so", "by", "mainly")
_HEDGING = re.compile(r"\b(kind of|sort of|far from|a bit|a little|close to|in (theory|general))\b")
_PREPOSITIONS = ("of", "in", "on", "at", "to", "for", "by", "from", "over", "under", "off", "and")
_OR_QUOTE = "or put the name in double quotes."


def new_word(
    name: Sequence[Token], lexicon: Lexicon, *, verb: str, article: str, plural: bool
) -> str:
    """A known word's own spelling; or else the name in lower case and singular, unless quoted.

    `verb` follows the name, as "means" does. It is empty where the name is said of something, as in
    "then it is lucky". `article` is the one that stood before the name.
    """
    if known := lexicon.names.named(name):
        return known
    if len(name) == 1 and name[0].quoted and name[0].text:
        return text_of(name)
    word = text_of(name).lower()
    words = _separate_words(name)
    # After "a", or before "means", a name stands alone: "a likely winner", "almost ripe means".
    marked = bool(article) or verb in _NAMING_VERBS
    if len(name) > 1 and (DENIALS & set(words) or words[0] == "no"):
        raise DefinitionError(
            f"{word!r} says what something is not. Define what it is, {_OR_QUOTE}"
        )
    if (len(name) > 1 or not marked) and _is_hedged(words, verb, marked):
        raise DefinitionError(
            f"{word!r} reads as a hedge, and a definition always holds. Leave the hedge out, "
            f"{_OR_QUOTE}"
        )
    if len(name) > 1 and (
        _is_clause(words, verb, article) or _ends_in_a_subject(name, lexicon, verb, article)
    ):
        raise DefinitionError(
            f"Cannot tell which word this defines, as {word!r} reads as a clause. Write "
            f"'an X is ...' or 'X if ...' with one new word for X, {_OR_QUOTE}"
        )
    if _speaks_of_a_family(name, lexicon):
        raise DefinitionError(
            f"{word!r} speaks of a family, and names no new word. Write 'X if the FAMILY is WORD', "
            f"{_OR_QUOTE}"
        )
    is_english = all((token.folded,) in KEYWORDS for token in name) or word in EMPTY_NOUNS
    if is_english or word in ("this", "these", "there") or not word.isprintable() or not word:
        raise DefinitionError(
            f"{word!r} cannot be a new word as it stands. Choose another name, or put it in "
            "double quotes."
        )
    return singular(word) if plural else word


def _separate_words(name: Sequence[Token]) -> list[str]:
    """The name's words. A compound such as "must-have" is one, so its parts mean nothing."""
    words: list[str] = []
    for token in name:
        if words and token.before in ("-", "_"):
            words[-1] += f"-{token.folded}"
        else:
            words.append(token.text.casefold() if token.quoted else token.folded)
    return words


def _is_hedged(words: list[str], verb: str, marked: bool) -> bool:
    if HEDGES & set(words):
        return True
    if len(words) > 1 and (words[-1] in _ENDS_NO_NAME or _ADVERB.fullmatch(words[-1])):
        return True
    if verb == "mean" and words[-1] in QUALIFIERS:  # "lucky may mean", but "a tin can is"
        return True
    return not marked and bool(QUALIFIERS & set(words[:-1]) or _HEDGING.search(" ".join(words)))


def _is_clause(words: list[str], verb: str, article: str) -> bool:
    if CLAUSE_WORDS & set(words) or "i" in (words if verb == "mean" else words[:-1]):
        return True
    # "lucky in case the colour", but "lily of the valley"
    if any(word == "the" and before not in _PREPOSITIONS for before, word in pairwise(words)):
        return True
    if "and" in words[1:]:  # Two names, unless it is one such as "black and white".
        left, last = words[words.index("and", 1) - 1], words[-1]
        if verb in ("are", "mean"):
            return singular(left) != left or singular(last) == last
        return not verb and not article
    # "then the card wins", "cards win if"
    subject = singular(words[0]) in GENERAL_NOUNS
    return not verb and subject and (article == "the" or singular(words[0]) != words[0])


def _ends_in_a_subject(name: Sequence[Token], lexicon: Lexicon, verb: str, article: str) -> bool:
    """As in "lucky in case colour is red", and not as in "a warm colour is red"."""
    if verb not in ("is", "are", "=", "= =", "==", ":"):
        return False
    at = next((at for at in range(2, len(name)) if lexicon.family_names.named(name[at:])), 0)
    before = _separate_words(name[:at])
    return len(before) > 1 and (not article or bool({*_PREPOSITIONS, "with"} & set(before)))


def _speaks_of_a_family(name: Sequence[Token], lexicon: Lexicon) -> bool:
    """As "the colour" does, "the colour of a lucky card" and "a lucky card's colour"."""
    if found := lexicon.family_names.starting(name):
        rest = [token.folded for token in name[found[1] :]]
        return not rest or rest[0] == ":" or rest[:2] in (["of", "a"], ["of", "an"], ["of", "the"])
    owners = (at for at, token in enumerate(name, 1) if token.folded.endswith("'s"))
    return any(lexicon.family_names.named(name[at:]) for at in owners)
