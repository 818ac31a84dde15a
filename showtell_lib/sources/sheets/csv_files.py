"""From CSV, TSV and other delimited text to rows of cells."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from core.errors import ShowtellError
from showtell_lib.sources.labels import SURENESS
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.sheets.cells import Row, filled
from showtell_lib.sources.sheets.header import ROWS_TO_LOOK_AT, photo_header_rank
from showtell_lib.sources.sheets.own_sheets import TAUGHT_FROM

DELIMITERS = ",;\t|"


def read_csv(text: str, path: Path) -> list[Row]:
    return filled(_rows(text, _delimiter(text, path), path), path)


def _rows(text: str, delimiter: str, path: Path, *, strict: bool = True) -> Iterator[Row]:
    # Spaces after a closing quote are harmless, but the strict reader would stop at them.
    edge = rf"{re.escape(delimiter)}\r\n"
    if delimiter != " ":
        text = re.sub(rf'(?<![^{edge}]) *("(?:[^"]++|"")*+") *(?![^{edge}])', r"\1", text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield Row(number, cells)
    except csv.Error as error:
        raise ShowtellError(
            f"{path}, row {number + 1}: a quotation mark is not closed where its cell ends, or the "
            f"cell is huge ({error}). Mend that row."
        ) from error


def _delimiter(text: str, path: Path) -> str:
    def start(delimiter: str) -> list[Row]:
        with suppress(ShowtellError):
            rows = _rows(text[:200_000], delimiter, path, strict=False)
            return filled(itertools.islice(rows, ROWS_TO_LOOK_AT), path)
        return []

    if own := re.match(rf"image([,;\t]).*\1({SURENESS}|{TAUGHT_FROM})\r?\n", text):
        return own[1]
    starts = {delimiter: start(delimiter) for delimiter in DELIMITERS}
    best = max(starts, key=lambda delimiter: _plausibility(starts[delimiter]))
    if any(len(row.cells) > 1 for row in starts[best]):
        return best
    spaced = start(" ")[2:]
    is_spaced = spaced and all(len(row) > 1 and names_image(row[0]) for _, row in spaced)
    return " " if is_spaced else best


def _plausibility(rows: Sequence[Row]) -> tuple[int, ...]:
    """How many rows name an image and fit a header above them, or else how many are alike."""
    first = next((at for at, (_, row) in enumerate(rows) if any(map(names_image, row))), 0)
    if header := next((row for _, row in reversed(rows[:first]) if len(row) > 1), None):
        fitting = (row for _, row in rows[first:] if len(row) <= len(header))
        named = any(photo_header_rank(cell) == 2 for cell in header)
        return 1, sum(any(map(names_image, row)) for row in fitting), named, len(header)
    wide = [row for _, row in rows if len(row) > 1]
    named = any(photo_header_rank(cell) for row in wide[:5] for cell in row)
    return 0, sum(any(map(names_image, row)) for row in wide), named, len(wide)
