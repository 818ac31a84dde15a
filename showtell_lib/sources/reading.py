"""One reading of a source: what is known beforehand, and what is said about it afterwards."""

from collections.abc import Collection, Mapping
from pathlib import Path

import attrs

from core.errors import ShowtellError
from showtell_lib.sources.labels import Kind
from showtell_lib.sources.options import ReadOptions


@attrs.define
class Reading:
    path: Path
    options: ReadOptions
    known: Mapping[str, Kind] = attrs.field(factory=dict)
    known_words: Mapping[str, Collection[str]] = attrs.field(factory=dict)
    notes: list[str] = attrs.field(factory=list)
    warnings: list[str] = attrs.field(factory=list)
    reviewed: bool = False
    sample: list[bool | None] = attrs.field(factory=list)
    """These two are as in `Source`."""

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.path}: {message}")

    def error(self, row: int, message: str) -> ShowtellError:
        return ShowtellError(f"{self.path}{f', row {row}' if row else ''}: {message}")
