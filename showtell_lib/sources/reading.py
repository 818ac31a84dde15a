"""One reading of a sheet: what is known beforehand, and what is said about it afterwards."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import attrs

from core.errors import ShowtellError
from showtell_lib.sources.labels import Kind
from showtell_lib.sources.options import ReadOptions

Cells: TypeAlias = dict[int, str]
"""A column's filled cells, by row number."""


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


@attrs.define
class Reading:
    path: Path
    options: ReadOptions
    known: Mapping[str, Kind] = attrs.field(factory=dict)
    known_words: Mapping[str, Collection[str]] = attrs.field(factory=dict)
    notes: list[str] = attrs.field(factory=list)
    warnings: list[str] = attrs.field(factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.path}: {message}")

    def error(self, row: int, message: str) -> ShowtellError:
        return ShowtellError(f"{self.path}{f', row {row}' if row else ''}: {message}")
