"""Reading a query that counts objects: "no red ovals and two or more green diamonds".

The query is cut into phrases that each start with a number. A phrase's objects are read as any
query is, and the phrases are joined by the same grammar as words are.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import attrs

from showtell_lib.definitions.counts import Count, CountQuery, count
from showtell_lib.definitions.expressions import (
    ANYTHING,
    And,
    DefinitionError,
    Expression,
    Is,
    Not,
    all_of,
    any_of,
    atoms_in,
)
from showtell_lib.definitions.keywords import KEYWORDS, leading_phrase
from showtell_lib.definitions.lexicon import Lexicon, Range
from showtell_lib.definitions.parser import check_satisfiable, check_size, read_terminals
from showtell_lib.definitions.precedence import are_kin
from showtell_lib.definitions.quantifiers import Quantifier, quantifier_at
from showtell_lib.definitions.satisfiability import entails, satisfiable
from showtell_lib.definitions.terminals import Scanner, Terminal
from showtell_lib.definitions.tokenizer import Token, text_of, tokenize

_JOINS = ("AND", "OR", "COMMA", "BUT", "NOR")
_PREFIXES = ("NOT", "EITHER", "NEITHER", "BOTH", "OPEN")
_LEAD_IN = re.compile(
    r"(?:(?:an? |the |all )?(?:photo|picture|image)s? (?:that |which |where )?"
    r"(?=with|ha[sv]|contain|show|there|of))?"
    r"(?:(?:there (?:is|are)|with|of|has|have|having|contain(?:s|ing)?|show(?:s|ing)?) )?"
)
_OF_ALL = re.compile(r"^(not|!|all|every|each) |(?<!that)(?<!which) are ")
_OWN_NUMBER = "Give each kind of object its own number, as in 'a cat and no dogs'"


def parse(text: str, lexicon: Lexicon) -> CountQuery:
    check_size(text)
    tokens, at = tokenize(text), 0
    terminals: list[Terminal] = []
    phrases: list[_Phrase] = []
    while at < len(tokens):
        rest = tokens[at:]
        if length := _lead_in(rest, lexicon):
            at += length
        elif (small := _small_word(rest, lexicon)) and (
            small[0] not in ("NOT", "OPEN") or _starts_count(rest, lexicon)
        ):
            terminals.append(Terminal(small[0], text_of(rest[: small[1]])))
            at += small[1]
        else:
            phrases.append(phrase := _phrase(rest, lexicon))
            terminals.append(Terminal("ATOM", text_of(rest[: phrase.length]), phrase.meaning))
            at += phrase.length
    for first, second in pairwise(phrases):
        _check_unshared(first.objects, second.objects, lexicon)
    counts = [c for p in phrases for c in atoms_in(p.meaning) if isinstance(c, Count)]
    ranges = {
        c.attribute: Range(whole=True) if c.is_difference else Range(0, whole=True) for c in counts
    }
    numbers = Lexicon(attributes=ranges)
    expression = read_terminals([terminals], numbers).expression
    check_satisfiable(expression, numbers, "")
    return CountQuery(expression, tuple(dict.fromkeys(n for p in phrases for n in p.ignored)))


@attrs.frozen
class _Phrase:
    meaning: Expression
    objects: Sequence[Token]
    length: int
    ignored: tuple[str, ...]


def _phrase(tokens: Sequence[Token], lexicon: Lexicon) -> _Phrase:
    """The count that the tokens start with. With no number, it is "at least one"."""
    quantifier = quantifier_at(tokens, lexicon)
    quantifier = quantifier or Quantifier(0, [[(">=", 1)]])
    end = quantifier.length + _objects_length(tokens[quantifier.length :], lexicon)
    objects = tokens[quantifier.length : end]
    line = " ".join(token.folded for token in objects)
    if not quantifier.length and _OF_ALL.search(line):
        raise DefinitionError(
            f"That is ambiguous: {text_of(objects)!r} could speak of every object or of one. Start "
            "with a number, as in 'no cats', 'a (not cat)' or 'no (not cat)'."
        )
    if quantifier.than:
        return _comparison(objects, quantifier.than, end, lexicon)
    counted, ignored = _objects(objects, lexicon)
    choices = ([count(counted, *limit) for limit in limits] for limits in quantifier.limits)
    return _Phrase(any_of(map(all_of, choices)), objects, end, ignored)


def _comparison(tokens: Sequence[Token], than: str, length: int, lexicon: Lexicon) -> _Phrase:
    """What follows "more" or "fewer" in "more cats than dogs"."""
    at = next((at for at in _outer(tokens, lexicon) if tokens[at].folded == "than"), None)
    if at is None:
        raise DefinitionError(f"{than!r} than what? Write '{than} cats than dogs'.")
    left, right = tokens[:at], tokens[at + 1 :]
    _check_unshared(left, right, lexicon)
    sides = [
        _objects(side, lexicon) for side in ((left, right) if than == "more" else (right, left))
    ]
    (larger, _), (smaller, _) = sides
    if entails(larger, smaller, lexicon):
        raise DefinitionError(f"Nothing can be '{count(larger, '>', 0, smaller)}'. Change a side.")
    return _Phrase(count(larger, ">", 0, smaller), right, length, (*sides[0][1], *sides[1][1]))


def _objects(tokens: Sequence[Token], lexicon: Lexicon) -> tuple[Expression, tuple[str, ...]]:
    """What one object must be, and the general nouns that were passed over."""
    text = text_of(tokens)
    if not tokens:
        raise DefinitionError("Cannot read that: a number counts nothing. Add a word after it.")
    for at in _outer(tokens, lexicon):
        is_word = lexicon.names.named(tokens[at : at + 1])
        if not is_word and (
            tokens[at].folded == "only" or quantifier_at(tokens[at:], lexicon, inside=True)
        ):
            raise DefinitionError(
                f"That is ambiguous: in {text!r}, {tokens[at].text!r} could speak of the photo or "
                f"of one object. {_OWN_NUMBER}, or put what describes one object in brackets."
            )
        if tokens[at].folded == "and" and all(
            _is_plural(token, lexicon) for token in (tokens[at - 1], tokens[-1])
        ):
            raise DefinitionError(f"{text!r} reads as two kinds of object. {_OWN_NUMBER}.")
    scans = Scanner(lexicon).scans(tokens)
    if all(terminal.kind == "NOUN" for terminal in scans[0]):  # "at least three objects"
        return ANYTHING, ()
    query = read_terminals(scans, lexicon)
    if {"one", "ones"} & set(query.ignored):
        raise DefinitionError(
            f"That is ambiguous: {text!r} does not say of what. Name the objects."
        )
    if not satisfiable(query.expression, lexicon):
        raise DefinitionError(f"No one object can be '{query.expression}'. {_OWN_NUMBER}.")
    parts = query.expression.parts if isinstance(query.expression, And) else ()
    for denial in (part for part in parts if isinstance(part, Not)):
        if entails(all_of(part for part in parts if part != denial), denial, lexicon):
            raise DefinitionError(
                f"That is ambiguous: in {text!r}, '{denial}' says nothing of one object, so it "
                f"may speak of the photo. {_OWN_NUMBER}."
            )
    return query.expression, query.ignored


def _is_plural(token: Token, lexicon: Lexicon) -> bool:
    """Whether the token is the plural of a known word."""
    return bool(lexicon.names.named([token])) and not lexicon.names.named([token], inflected=False)


def _check_unshared(first: Sequence[Token], second: Sequence[Token], lexicon: Lexicon) -> None:
    """In "two red and three green ovals", the red things may be ovals too."""
    last = next(filter(None, (lexicon.names.named(first[at:]) for at in range(len(first)))), None)
    start = lexicon.names.starting(second)
    if not (last and start and are_kin([Is(last), Is(start[0])], lexicon)):
        return
    if shared := lexicon.names.starting(second[start[1] :]):
        raise DefinitionError(
            f"That is ambiguous: {shared[0]!r} could describe {text_of(first)!r} too. Repeat it "
            f"there, or write '({text_of(first)})' in brackets."
        )


def _objects_length(tokens: Sequence[Token], lexicon: Lexicon) -> int:
    """Objects reach to a closing bracket, or to a join that another count follows."""
    kinds: set[str] = set()
    for at in _outer(tokens, lexicon):
        kind, length = _small_word(tokens[at:], lexicon) or ("", 0)
        if kind == "NOR" and not kinds & {"NEITHER", "NOT"}:  # Not "ovals that are neither ..."
            if "COMMA" in kinds:
                raise DefinitionError("Cannot read that list. Write 'no cats, dogs or birds'.")
            return at
        if kind == "CLOSE" or (kind in _JOINS and _starts_count(tokens[at + length :], lexicon)):
            return at
        kinds.add("NOT" if tokens[at].folded in ("aren't", "isn't") else kind)
    return len(tokens)


def _outer(tokens: Sequence[Token], lexicon: Lexicon) -> Iterator[int]:
    """The places outside brackets, and outside known words such as "black and white"."""
    at = depth = 0
    while at < len(tokens):
        kind = KEYWORDS.get((tokens[at].folded,))
        if not depth:
            yield at
        depth += (kind == "OPEN") - (kind == "CLOSE")
        at += (lexicon.names.starting(tokens[at:]) or ("", 1))[1]


def _starts_count(tokens: Sequence[Token], lexicon: Lexicon) -> bool:
    at = 0
    while at < len(tokens) and not quantifier_at(tokens[at:], lexicon):
        kind, length = _small_word(tokens[at:], lexicon) or ("", 0)
        if not (
            length := length if kind in (*_PREFIXES, *_JOINS) else _lead_in(tokens[at:], lexicon)
        ):
            return False
        at += length
    return at < len(tokens)


def _small_word(tokens: Sequence[Token], lexicon: Lexicon) -> tuple[str, int] | None:
    """The terminal and length of a join, a bracket or the like, which is not part of a number."""
    found = leading_phrase(KEYWORDS, tokens)
    if not found or found[0] not in (*_JOINS, *_PREFIXES, "CLOSE"):
        return None
    return None if lexicon.names.starting(tokens) or quantifier_at(tokens, lexicon) else found


def _lead_in(tokens: Sequence[Token], lexicon: Lexicon) -> int:
    """How many tokens say no more than "photos with" or "there are"."""
    found = _LEAD_IN.match("".join(f"{token.folded} " for token in tokens[:6]))
    return 0 if not found or lexicon.names.starting(tokens) else found[0].count(" ")
