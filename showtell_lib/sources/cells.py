"""From a file to rows of text, in every way that the file might be meant."""

import codecs
import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from core.errors import ShowtellError, first_line

MOST_MEGABYTES = 50
MOST_UNPACKED_MEGABYTES = 250
MOST_ROWS = 200_000
MOST_COLUMNS = 1_000
DELIMITERS = ",;\t|"

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


class Row(NamedTuple):
    number: int
    """As a spreadsheet counts, from 1."""
    cells: list[str]


def read_bytes(path: Path) -> bytes:
    if (megabytes := path.stat().st_size / 1e6) > MOST_MEGABYTES:
        raise _too_large(path, f"is {megabytes:,.0f} MB", f"{MOST_MEGABYTES} MB")
    return path.read_bytes()


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def decode(content: bytes, path: Path) -> tuple[str, bool]:
    """The text, and whether its encoding had to be assumed."""
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    start = content[:4096]
    if encoding is None and start.count(0) > len(start) / 5:
        encoding = "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    try:
        text, assumed = content.decode(encoding or "utf-8"), False
    except UnicodeDecodeError as error:
        if encoding and encoding != "utf-8-sig":
            raise _not_a_sheet(path) from error
        text, assumed = "".join(map(_either_encoding, content.splitlines(keepends=True))), True
    text = text.rstrip("\x00\x1a")
    if binary := re.search("[\x00-\x08]", text):
        line = text.count("\n", 0, binary.start()) + 1
        raise _not_a_sheet(
            path, f" (line {line} holds the byte {ord(binary[0])}, which is no text)"
        )
    return text.lstrip("\ufeff"), assumed


def _either_encoding(line: bytes) -> str:
    # Rows that another program appended to a UTF-8 file must not garble the earlier ones.
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def text_rows(text: str, delimiter: str, path: Path, *, strict: bool = True) -> Iterator[Row]:
    # Spaces after a closing quote are harmless, but the strict reader would stop at them.
    text = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|\Z)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    for number in itertools.count(1):
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise ShowtellError(
                f"{path}, row {number}: a quotation mark is not closed where its cell ends, or the "
                f"cell is huge ({error}). Mend that row."
            ) from error
        if cells is None:
            return
        yield Row(number, cells)


def workbook_tabs(content: bytes, path: Path) -> dict[str, list[Row]]:
    """The rows of each visible tab of an XLSX file."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist()) / 1e6
        if unpacked > MOST_UNPACKED_MEGABYTES:
            limit = f"{MOST_UNPACKED_MEGABYTES} MB"
            raise _too_large(path, f"unpacks to {unpacked:,.0f} MB", limit)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern styles and validation.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            tabs = {}
            with closing(book):
                for tab in book.worksheets:
                    if tab.sheet_state == "visible":
                        tab.reset_dimensions()  # Other programs often state them wrongly.
                        rows = enumerate(tab.iter_rows(values_only=True), 1)
                        tabs[tab.title] = filled((Row(n, _texts(row)) for n, row in rows), path)
            return tabs
    except ShowtellError:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in openpyxl.
        raise _not_a_sheet(path, f" ({first_line(error)})") from error


def _texts(values: Sequence[object]) -> list[str]:
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    return ["" if value is None else str(value) for value in whole]


def filled(rows: Iterable[Row], path: Path) -> list[Row]:
    """The rows that hold anything, without stray spaces or trailing empty cells."""
    kept = []
    for number, written in rows:
        # Empty rows and cells don't count, up to the most that a spreadsheet can have.
        if number > 2**20 or len(written) > 2**14:
            limit = f"{MOST_ROWS:,} rows of {MOST_COLUMNS:,} cells"
            raise _too_large(path, f"is larger than any spreadsheet, at row {number:,}", limit)
        if not any(written):
            continue
        cells = [unguarded(cell.strip()) for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise _too_large(
                path, f"has {len(cells):,} columns in row {number}", f"{MOST_COLUMNS:,}"
            )
        if cells:
            kept.append(Row(number, cells))
        if len(kept) > MOST_ROWS:
            raise _too_large(path, "has too many rows", f"{MOST_ROWS:,}")
    return kept


def guarded(cell: str) -> str:
    """`cell` for a CSV file, so that a spreadsheet doesn't run it as a formula."""
    return f"'{cell}" if re.match(r"'*\s*[=+\-@]", cell) else cell


def unguarded(cell: str) -> str:
    if cell.startswith("'") and guarded(cell[1:]) == cell:
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _too_large(path: Path, fact: str, limit: str) -> ShowtellError:
    return ShowtellError(f"{path} {fact}, and the limit is {limit}. Split it into smaller sheets.")


def _not_a_sheet(path: Path, cause: str = "") -> ShowtellError:
    return ShowtellError(
        f"{path} is not a CSV, TSV or XLSX sheet{cause}. Save it as one of those, or name a folder "
        "that holds a folder for each word."
    )
