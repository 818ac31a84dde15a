"""Rows and columns of cells, the limits on their number, and the guard against formulas."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import attrs

from showtell_lib.sources.labels import Kind
from showtell_lib.sources.text import too_large

MOST_ROWS = 200_000
MOST_COLUMNS = 1_000

Cells: TypeAlias = dict[int, str]
"""A column's filled cells, by row number."""


class Row(NamedTuple):
    number: int
    """As a spreadsheet counts, from 1."""
    cells: list[str]


@attrs.frozen
class Column:
    name: str
    cells: Cells
    """Tidied."""
    written: Cells = attrs.field(factory=dict)
    """Those that tidying changed, as they were: with their lines and capitals."""
    dropped: Counter[str] = attrs.field(factory=Counter)
    """Cells such as "n/a", which are read as empty."""
    kind: Kind | None = None
    """What it holds, if that is settled."""

    @cached_property
    def first_rows(self) -> dict[str, int]:
        """Each distinct cell, in order, and the first row that has it."""
        first: dict[str, int] = {}
        for number, cell in self.cells.items():
            first.setdefault(cell, number)
        return first

    @property
    def values(self) -> set[str]:
        return set(self.first_rows)


def filled(rows: Iterable[Row], path: Path) -> list[Row]:
    """The rows that hold anything, without stray spaces or trailing empty cells."""
    kept = []
    for number, written in rows:
        # Empty rows and cells don't count, up to the most that a spreadsheet can have.
        if number > 2**20 or len(written) > 2**14:
            limit = f"{MOST_ROWS:,} rows of {MOST_COLUMNS:,} cells"
            raise too_large(path, f"is larger than any spreadsheet, at row {number:,}", limit)
        if not any(written):
            continue
        cells = [unguarded(cell.strip()) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise too_large(
                path, f"has {len(cells):,} columns in row {number}", f"{MOST_COLUMNS:,}"
            )
        if cells:
            kept.append(Row(number, cells))
        if len(kept) > MOST_ROWS:
            raise too_large(path, "has too many rows", f"{MOST_ROWS:,}")
    return kept


def guarded(cell: str) -> str:
    """`cell` for a CSV file, so that a spreadsheet doesn't run it as a formula."""
    return f"'{cell}" if re.match(r"'*\s*[=+\-@]", cell) else cell


def unguarded(cell: str) -> str:
    if cell.startswith("'") and guarded(cell[1:]) == cell:
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def spaced(name: str) -> str:
    """A column's name with spaces between its words, however they are joined."""
    return " ".join(re.split(r"[ _.:-]+", name)).strip()
