"""Reading a definition or a query, and refusing one that is unclear or makes no sense."""

import itertools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from showtell_lib.definitions.expressions import (
    ANYTHING,
    And,
    Compare,
    DefinitionError,
    Expression,
    Is,
    all_of,
    is_long,
    words_in,
)
from showtell_lib.definitions.lexicon import Lexicon, dependency_order
from showtell_lib.definitions.satisfiability import entails, satisfiable
from showtell_lib.definitions.tokenizer import Token, tokenize

if TYPE_CHECKING:
    from showtell_lib.definitions.terminals import Terminal

MOST_CHARACTERS = 4_000
MOST_BRACKETS = 40
"""How deep brackets may nest."""


@attrs.frozen
class Query:
    expression: Expression
    ignored: tuple[str, ...] = ()
    """The general nouns that were passed over, for the user to see."""

    def __str__(self) -> str:
        return str(self.expression)


@attrs.frozen
class Definition:
    word: str
    expression: Expression
    ignored: tuple[str, ...] = ()
    """The general nouns that were passed over, for the user to see."""

    def __str__(self) -> str:
        return f"{self.word} = {self.expression}"


def parse_query(text: str, lexicon: Lexicon) -> Query:
    """Read "red and not striped". Anything unknown, ambiguous or impossible is an error."""
    check_size(text)
    query = read_tokens(tokenize(text), lexicon)
    check_satisfiable(query.expression, lexicon, "")
    return query


def parse_definition(sentence: str, lexicon: Lexicon) -> Definition:
    """Read "a lucky card is a red card that is not striped".

    Beyond the errors of `parse_query`, it refuses a cycle, and a new meaning for a word that would
    leave a word defined on it impossible. Whether the word may be redefined is up to the caller.
    """
    from showtell_lib.definitions.sentence_forms import split_definition

    check_size(sentence)
    word, body, nouns = split_definition(sentence, lexicon)
    plain = _plain_meaning(word, sentence, lexicon)
    turned = f"{word!r} already means '{plain}'. Put the new word first, as in 'an X is ...'."
    try:
        query = read_tokens(body, lexicon, word, nouns)
    except DefinitionError as error:
        hint = f" {turned}" if plain else ""
        raise DefinitionError(f"Cannot define {word!r}. {error}{hint}") from None
    if plain and not _same(plain, query.expression, lexicon):
        raise DefinitionError(f"{turned} To give it another meaning, put it in double quotes.")
    others = {name: meaning for name, meaning in lexicon.definitions.items() if name != word}
    extended = attrs.evolve(lexicon, definitions={word: query.expression, **others})
    check_definition(word, extended)
    for dependent in extended.dependents(word):
        context = f"Cannot define {word!r} so, as {dependent!r} rests on it. "
        check_satisfiable(extended.definitions[dependent], extended, context)
    return Definition(word, query.expression, query.ignored)


def check_definition(word: str, lexicon: Lexicon) -> None:
    """Refuse a cycle among the lexicon's definitions, and a `word` that nothing can satisfy."""
    dependency_order(lexicon.definitions)
    check_satisfiable(lexicon.definitions[word], lexicon, f"Cannot define {word!r}. ")


def _plain_meaning(word: str, sentence: str, lexicon: Lexicon) -> Expression | None:
    """What a new name such as "red oval" says already, which defining it would hide."""
    quoted = any(token.quoted and token.text == word for token in tokenize(sentence))
    if quoted or word in lexicon.known or " " not in word:
        return None
    try:
        meaning = read_tokens(tokenize(word), lexicon).expression
    except DefinitionError:
        return None
    shown = any(part not in lexicon.definitions for part in words_in(meaning))
    return meaning if shown and satisfiable(meaning, lexicon) else None


def _same(a: Expression, b: Expression, lexicon: Lexicon) -> bool:
    return a == b or (entails(a, b, lexicon) and entails(b, a, lexicon))


def check_size(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise DefinitionError(
            f"That has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Define its parts as words first."
        )
    steps = (1 if mark in "([{" else -1 for mark in re.findall(r"[()\[\]{}]", text))
    if max(itertools.accumulate(steps), default=0) > MOST_BRACKETS:
        raise DefinitionError(
            f"Brackets nest more than {MOST_BRACKETS} deep. Define the inner parts as words first."
        )


def read_tokens(
    tokens: Sequence[Token], lexicon: Lexicon, defining: str = "", nouns: Sequence[str] = ()
) -> Query:
    """The one meaning of the tokens, whether or not anything can satisfy it."""
    from showtell_lib.definitions.terminals import Scanner

    return read_terminals(Scanner(lexicon, defining, nouns).scans(tokens), lexicon)


def read_terminals(scans: Sequence[Sequence["Terminal"]], lexicon: Lexicon) -> Query:
    """The one meaning that all the ways to scan and group a sentence agree on."""
    from showtell_lib.definitions.grammar import readings_of

    found: list[list[Query]] = []
    failures = []
    for terminals in scans:
        ignored = tuple(dict.fromkeys(t.text.casefold() for t in terminals if t.kind == "NOUN"))
        try:
            found.append([Query(r, ignored) for r in readings_of(terminals, lexicon)])
        except DefinitionError as error:
            failures.append(error)
    if not found:
        raise failures[0]
    if len(found) > 1:  # "black and white" is the one word if nothing is both black and white.
        found = [q for q in found if satisfiable(q[0].expression, lexicon)] or found[:1]
    first, *others = itertools.chain.from_iterable(found)
    for other in others:
        a, b = first.expression, other.expression
        if not _same(a, b, lexicon):
            raise DefinitionError(
                f"That is ambiguous: it could mean '{a}', or '{b}'. Write the one that you mean, "
                "with its brackets, and put a word that is also plain English in double quotes."
            )
    if first.expression == ANYTHING:
        raise DefinitionError("That names no known word, so it would fit anything. Add one.")
    return first


def check_satisfiable(expression: Expression, lexicon: Lexicon, context: str) -> None:
    if satisfiable(expression, lexicon):
        return
    if is_long(expanded := lexicon.expand(expression)):
        expanded = expression
    clash = list(expanded.parts) if isinstance(expanded, And) else [expanded]
    for part in list(clash):
        if not satisfiable(all_of(rest := [p for p in clash if p != part]), lexicon):
            clash = rest
    reason = f"'{all_of(clash)}' is a contradiction. Change or remove a part"
    if len(clash) > 1 and all(isinstance(part, Is) for part in clash):
        reason = f"{' and '.join(map(str, clash))} exclude each other. For either one, write 'or'"
    elif len(clash) == 1 and isinstance(only := clash[0], Compare) and only.operator == "==":
        reason = f"no object has been seen whose {only.attribute} is {only.value}"
    raise DefinitionError(f"{context}Nothing can be '{expression}': {reason}.")
