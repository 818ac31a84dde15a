"""From a text file to rows of cells, and the limits on a sheet's size."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from core.errors import ShowtellError
from showtell_lib.sources.text import decode

MOST_MEGABYTES = 50
MOST_ROWS = 200_000
MOST_COLUMNS = 1_000
DELIMITERS = ",;\t|"


class Row(NamedTuple):
    number: int
    """As a spreadsheet counts, from 1."""
    cells: list[str]


def read_bytes(path: Path) -> bytes:
    if (megabytes := path.stat().st_size / 1e6) > MOST_MEGABYTES:
        raise too_large(path, f"is {megabytes:,.0f} MB", f"{MOST_MEGABYTES} MB")
    return path.read_bytes()


def begins_with(pattern: bytes, path: Path) -> bool:
    """For telling a format from the other files in a folder, which may hold anything."""
    with suppress(OSError), path.open("rb") if path.is_file() else io.BytesIO() as file:
        return re.match(pattern, file.read(2**16)) is not None
    return False


def read_text(content: bytes, path: Path) -> tuple[str, list[str]]:
    """The text of a sheet, and a warning if its letters may be wrong."""
    if (decoded := decode(content)) is None:
        raise not_a_sheet(path)
    if binary := re.search("[\x00-\x08]", decoded.text):
        line = decoded.text.count("\n", 0, binary.start()) + 1
        raise not_a_sheet(path, f" (line {line} holds the byte {ord(binary[0])}, which is no text)")
    warning = f"{path} is not UTF-8, so it was read as Windows-1252. Check the words' spelling."
    return decoded.text, [warning] if decoded.assumed else []


def text_rows(text: str, delimiter: str, path: Path, *, strict: bool = True) -> Iterator[Row]:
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


def too_large(path: Path, fact: str, limit: str) -> ShowtellError:
    return ShowtellError(f"{path} {fact}, and the limit is {limit}. Split it into smaller sheets.")


def not_a_sheet(path: Path, cause: str = "") -> ShowtellError:
    return ShowtellError(
        f"{path} is not a CSV, TSV or XLSX sheet, nor JSON{cause}. Save it as one of those, or "
        "name a folder that holds a folder for each word."
    )
