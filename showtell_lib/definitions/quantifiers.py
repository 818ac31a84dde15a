"""The ways to say how many: "at least three", "two or more", "between 2 and 5", "no", "a"."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import attrs

from showtell_lib.definitions.expressions import DefinitionError
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.tokenizer import Token

Limits: TypeAlias = list[list[tuple[str, int]]]
"""Alternatives, each of which is some comparisons that a count must all meet."""

_UNITS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = (
    "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen",
    "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = {word: number for number, word in enumerate(("zero", *_UNITS, *_TEENS))}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS, 2)}
_N = rf"([0-9]{{1,9}}|(?:{'|'.join(_TENS)}) (?:- )?(?:{'|'.join(_UNITS)})|{'|'.join(_NUMBERS)})"

_FORMS: dict[str, Callable[..., Limits]] = {
    rf"(?:at least|not? (?:fewer|less) than|>=) {_N}": lambda n: [[(">=", n)]],
    rf"(?:at most|not? more than|up to|<=) {_N}": lambda n: [[("<=", n)]],
    rf"(?:more than|over|>) {_N}": lambda n: [[(">", n)]],
    rf"(?:fewer than|less than|under|<) {_N}": lambda n: [[("<", n)]],
    rf"{_N} ?(?:or more|\+)": lambda n: [[(">=", n)]],
    rf"{_N} or (?:fewer|less)": lambda n: [[("<=", n)]],
    rf"between {_N} and {_N}": lambda low, high: [[(">=", low), ("<=", high)]],
    rf"(?:from )?{_N} to {_N}": lambda low, high: [[(">=", low), ("<=", high)]],
    r"([0-9]{1,9}) [-–] ([0-9]{1,9})": lambda low, high: [[(">=", low), ("<=", high)]],
    rf"(?:exactly )?{_N} or {_N}": lambda one, other: [[("==", one)], [("==", other)]],
    rf"(?:exactly |only |just )?{_N}": lambda n: [[("==", n)]],
    r"a single": lambda: [[("==", 1)]],
    r"no|without(?: an?| any)?": lambda: [[("==", 0)]],
    r"an?|any|some": lambda: [[(">=", 1)]],
}
_PATTERNS = {re.compile(f"(?:{form}) "): limits for form, limits in _FORMS.items()}
_VAGUE = re.compile(r"(a few|a couple|a lot|lots|few|several|many|most|about|around|roughly) ")
_LONGEST = 10


@attrs.frozen
class Quantifier:
    length: int
    """How many tokens it takes."""
    limits: Limits
    than: str = ""
    """Either "more" or "fewer", where two kinds of object are compared and there are no limits."""


def quantifier_at(
    tokens: Sequence[Token], lexicon: Lexicon, *, inside: bool = False
) -> Quantifier | None:
    """The quantifier that the tokens start with. A longer known word, such as "no entry", wins.

    `inside` an object's description, "without" denies a word of that object and counts nothing.
    """
    # The tokenizer drops the hyphen of "2-5" and of "twenty-one".
    line = "".join(
        ("- " if at and token.before == "-" else "") + f"{token.folded} "
        for at, token in enumerate(tokens[:_LONGEST])
    )
    word, word_length = lexicon.names.starting(tokens) or ("", 0)
    if word_length > 1:
        return None
    if not word and (vague := _VAGUE.match(line)):
        raise DefinitionError(f"{vague[1]!r} is no number. Write one, as in 'at least 3'.")
    for pattern, limits in _PATTERNS.items():
        if not (found := pattern.match(line)) or (inside and found[0] == "without "):
            continue
        if found[0] == "a single " and lexicon.names.starting(tokens[1:]):
            continue  # "single" is a known word.
        length = len([part for part in found[0].split() if part != "-"])
        if word and length == len(tokens):
            return None
        if word and (length == 1 or re.fullmatch(f"{_N} or {_N} ", found[0])):
            raise DefinitionError(
                f"That is ambiguous: {word!r} is a known word, and could also say how many. Write "
                f"'exactly 2' or 'at least 1' for a number, and \"{word}\" in double quotes for "
                "the word."
            )
        numbers = [int(n) if n.isdigit() else _spelled(n) for n in found.groups()]
        return Quantifier(length, limits(*numbers))
    if not word and (found := re.match(r"(more|fewer|less) ", line)):
        return Quantifier(1, [], than="more" if found[1] == "more" else "fewer")
    return None


def _spelled(number: str) -> int:
    return sum(_NUMBERS.get(word, 0) for word in number.split())
