"""The sheets that `review` writes, and telling what a person said in one from what was guessed.

    image, a column for each family, checked (x), as guessed, sureness

`as guessed` repeats the row's guesses, as in `flower=rose&sale=no`, followed in a random sample by
the row's place in the draw, as in `#7`. So it does not matter how the rows are sorted.
"""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from more_itertools import map_reduce

from showtell_lib.sources.labels import SAYS_NONE, SURENESS, listed, tidy
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import MOST_ROWS, Row
from showtell_lib.sources.sheets.header import Table
from showtell_lib.sources.sheets.own_sheets import declare
from showtell_lib.sources.special_values import MISSING, NOES, YESES, answers, number

CHECKED, GUESSED = "checked (x)", "as guessed"
_MARKS = YESES | {"ok", "done", "checked", "right", "correct", "v", "×"}
OWN_COLUMNS = (CHECKED, GUESSED, SURENESS)


class _Cell(NamedTuple):
    """What a person made of a guess."""

    label: str = ""
    """Empty for no label."""
    right: bool | None = None
    """Whether the guess was. None if they did not say."""


def record(guesses: Mapping[str, str], draw: int | None) -> str:
    """The cell under `as guessed`."""
    return urlencode(guesses) + ("" if draw is None else f"#{draw}")


def said_in_review(table: Table, reading: Reading) -> Table:
    """`table` without the guesses that were neither changed nor marked. Others pass as they are."""
    header = [tidy(name) for name in table.header.cells]
    if CHECKED not in header and GUESSED not in header:
        return _as_it_stands(table, reading) if header[1:][-1:] == [SURENESS] else table
    reading.reviewed = True
    # A family may be called as one of our columns is, and then it comes first.
    ours = {name: at for at, name in enumerate(header) if name in OWN_COLUMNS}
    kept = [at for at in range(len(header)) if at not in ours.values()]
    records = (
        cells[at] for _, cells in table.rows if (at := ours.get(GUESSED, len(cells))) < len(cells)
    )
    pairs = (pair for cell in records for pair in _read_record(cell)[0].items())
    declare(map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1]), reading)
    rows, sample, tally, odd = [], {}, Counter[str](), set[str]()
    for row_number, written in table.rows:
        cells = [cell for _, cell in zip_longest(header, written, fillvalue="")]
        own = dict(zip(header, cells, strict=False))
        if own.get(GUESSED) == GUESSED:  # Another sheet was pasted below.
            continue
        guesses, draw = _read_record(own.get(GUESSED, ""))
        mark = tidy(own.get(CHECKED, ""))
        marked = mark in _MARKS or (reading.options.all_checked and not mark)
        odd |= {mark} - _MARKS - NOES - MISSING - {""}
        added = GUESSED in header and not guesses and not own.get(SURENESS)
        verdicts = []
        for at in set(kept) - {table.images}:
            if header[at] in guesses:
                said = _judged(header[at], guesses[header[at]], cells[at], marked, reading)
                tally["emptied"] += not cells[at] and said.right is False
                cells[at] = said.label
                verdicts.append(said.right)
            elif not (marked or added) and (not guesses or cells[at] in guesses.values()):
                cells[at] = (
                    ""  # It may be a guess whose record is gone, or whose column is renamed.
                )
        verdict = False if False in verdicts else (all(verdicts) and bool(verdicts)) or None
        tally["unchecked"] += not (marked or added or verdicts.count(None) < len(verdicts))
        if draw:
            sample[draw] = verdict
        rest = cells[len(header) :]
        rows.append(Row(row_number, [*(cells[at] for at in kept), *rest]))
    reading.sample = [sample.get(draw) for draw in range(1, max(sample, default=0) + 1)]
    _report(tally, odd, GUESSED in header, reading)
    names = [table.header.cells[at] for at in kept]
    return Table(Row(table.header.number, names), rows, kept.index(table.images))


def _as_it_stands(table: Table, reading: Reading) -> Table:
    """A sheet of guesses with no column for marks, in which every filled cell is a label."""
    reading.reviewed, last = True, len(table.header.cells) - 1
    rows = [Row(n, row[:last] if len(row) == last + 1 else row) for n, row in table.rows]
    return Table(Row(table.header.number, table.header.cells[:last]), rows, table.images)


def _read_record(cell: str) -> tuple[dict[str, str], int]:
    """The guesses by family, and the place in the draw or 0."""
    guesses, _, draw = cell.partition("#")
    pairs = parse_qsl(guesses, keep_blank_values=True) if "=" in guesses else []
    place = int(draw) if re.fullmatch(r"[0-9]{1,6}", draw) else 0
    return {tidy(name): guess for name, guess in pairs}, place if place <= MOST_ROWS else 0


def _judged(name: str, guess: str, cell: str, marked: bool, reading: Reading) -> _Cell:
    kind = reading.known.get(name) or ("yes/no" if guess in ("yes", "no") else "choice")
    words = {tidy(word) for word in reading.known_words.get(name, ())}
    guess, cell = tidy(guess), tidy(cell)
    missing = MISSING if reading.options.missing is None else map(tidy, reading.options.missing)
    if kind != "choice":
        said = answers({cell}, expected=True) or {}
        cell = {True: "yes", False: "no"}[said[cell]] if cell in said else cell
    # To a yes/no word, "no" would also say that the photo is of its subject.
    none = "none" if kind == "choice" else "no"
    respelled = cell and (cell.rstrip(".,") == guess or _is_respelled(guess, cell))
    if cell == guess or (respelled and cell not in words):
        return _Cell(guess or ("none" if kind == "choice" else ""), True) if marked else _Cell()
    if cell and cell not in words and cell in missing:
        return _Cell()
    if not cell and guess == "no" and kind != "choice":
        return _Cell()
    label = none if not cell or (cell in SAYS_NONE and cell not in words) else cell
    return _Cell(label, label == (guess or none))


def _is_respelled(guess: str, cell: str) -> bool:
    """Whether a spreadsheet has made 7 of the guess 007, or a date of 1-2."""
    if number(guess) is not None:
        return number(guess) == number(cell)
    shapes = {re.sub(r"\d+", "0", text) for text in (guess, cell)}
    is_date = re.fullmatch(r"\d+([-/.: ]+(\d+|[a-z]{3}))+( [ap]m)?|[a-z]{3}[- ]\d+", cell)
    return bool(re.fullmatch(r"\d+([-/:]\d+)+", guess) and is_date and len(shapes) > 1)


def _report(tally: Counter[str], odd: set[str], has_records: bool, reading: Reading) -> None:
    if not has_records:
        reading.warn(f"the column {GUESSED!r} is gone, so a correction needs a mark too.")
    if odd:
        reading.warn(f"under {CHECKED!r}, only x or yes is a mark, and not {listed(sorted(odd))}.")
    if emptied := tally["emptied"]:
        reading.notes.append(f"Emptied guesses are read as none of the words: {emptied:,}.")
    if unchecked := tally["unchecked"]:
        reading.notes.append(
            f"Rows that are neither changed nor marked are left out: {unchecked:,}. Put x under "
            f"{CHECKED!r} where a guess is right or, if you looked at every row, give "
            "--all-checked."
        )
