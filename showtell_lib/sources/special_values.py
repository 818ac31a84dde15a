"""Texts that are no ordinary words: unlabelled, yes and no, numbers, and a data set's splits."""

import re
from collections.abc import Collection
from decimal import Decimal

from showtell_lib.sources.labels import SAYS_NONE

UNLABELLED = frozenset({"unlabeled", "unlabelled"})
MISSING = UNLABELLED | {"-", "–", "—", "?", "n/a", "#n/a", "na", "<na>", "nan", "null", "\\n"}

TRAINING = frozenset({"train", "training", "trainval"})
SPLITS = TRAINING | {
    *("val", "valid", "validate", "validation", "dev", "eval", "evaluation"),
    *("test", "testing", "holdout", "unassigned"),
}

TICKS = frozenset({"✓", "✔", "✔\ufe0f", "☑", "✅"})
YESES = TICKS | {"yes", "y", "true", "1", "+1", "x", "ja", "oui", "sí", "wahr", "vrai"}
NOES = frozenset({"no", "n", "false", "0", "✗", "✘", "☐", "❌", "nein", "non", "falsch", "faux"})

_NUMBER = re.compile(r"[+-]?\d{1,30}([.,]\d{1,30})?|[+-]?\d(\.\d{1,30})?e[+-]\d\d?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def number(cell: str) -> Decimal | None:
    """An exponent needs its sign, as programs write it: 3e+00 is a number, and 3e5 a code."""
    return Decimal(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def plain_numbers(values: Collection[str]) -> dict[str, str]:
    """In a column of numbers, the plain forms of what programs write, as 2 for 2.0 or 2e+00."""
    numbers = {cell: number(cell) for cell in values if cell not in SAYS_NONE}
    read = {cell: value for cell, value in numbers.items() if value is not None}
    if len(read) < len(numbers):
        return {}
    whole = all(value == value.to_integral_value() for value in read.values())
    # 1,000 may be a thousand, unless 0,000 shows that the zeros are decimals.
    decimals = any(re.fullmatch(r"0[.,]000", cell) for cell in read)
    return {
        cell: f"{value.normalize() + 0:f}"
        for cell, value in read.items()
        if "e" in cell
        or (whole and re.search("[.,]", cell) and (decimals or not _THOUSANDS.fullmatch(cell)))
    }


def answers(values: Collection[str], *, expected: bool = False) -> dict[str, bool] | None:
    """What each cell says, if the cells are yeses and noes and could not well be words.

    If they are `expected` to be, the cells that say neither are absent.
    """
    plain = plain_numbers(values)
    spelled = {cell: plain.get(cell, cell) for cell in values}
    said = set(spelled.values())
    yeses, noes = set(YESES), set(NOES)
    if "0" not in said:
        noes.add("-1")
    if said == {"t", "f"} or expected:
        yeses.add("t")
        noes.add("f")
    if said & TICKS:  # Beside a tick, x is a cross.
        yeses.remove("x")
        noes.add("x")
    if expected:
        noes |= SAYS_NONE
    else:
        one_sided = said <= yeses or said <= noes
        letters = all(len(cell) == 1 and cell.isalnum() for cell in said)
        if not said <= yeses | noes or (one_sided and letters and len(said) > 1):
            return None
    return {cell: text in yeses for cell, text in spelled.items() if text in yeses | noes}
