"""From an XLSX file to rows of cells."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import ShowtellError, first_line
from showtell_lib.sources.sheets.cells import Row, filled
from showtell_lib.sources.text import not_a_sheet, too_large

MOST_UNPACKED_MEGABYTES = 250
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell [^>]*ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NO_RESULT = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


class Tab(NamedTuple):
    rows: list[Row]
    uncomputed: list[str]
    """The cells, such as B2, whose formulas were saved without a result."""


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def read_tabs(content: bytes, path: Path) -> dict[str, Tab]:
    """The visible tabs, by name."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist()) / 1e6
        if unpacked > MOST_UNPACKED_MEGABYTES:
            limit = f"{MOST_UNPACKED_MEGABYTES} MB"
            raise too_large(path, f"unpacks to {unpacked:,.0f} MB", limit)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern styles and validation.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            with closing(book):
                visible = (tab for tab in book.worksheets if tab.sheet_state == "visible")
                return {tab.title: _read_tab(tab, path) for tab in visible}
    except ShowtellError:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in openpyxl.
        raise not_a_sheet(path, f" ({first_line(error)})") from error


def _read_tab(tab: Any, path: Path) -> Tab:
    from openpyxl.utils import range_boundaries

    tab.reset_dimensions()  # Other programs often state them wrongly.
    values = enumerate(tab.iter_rows(values_only=True), 1)
    rows = filled((Row(number, list(map(_text, row))) for number, row in values), path)
    # Read as a stream, openpyxl tells neither of merged cells nor of formulas.
    with tab._get_source() as source:
        xml = source.read()
    numbers = [row.number for row in rows]
    for match in _MERGED.finditer(xml):
        column, top, _, bottom = (edge or 1 for edge in range_boundaries(match[1].decode()))
        spanned = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if spanned and spanned[0].number == top and column <= len(spanned[0].cells):
            for _, cells in spanned[1:]:
                cells.extend([""] * (column - len(cells)))
                cells[column - 1] = spanned[0].cells[column - 1]
    return Tab(rows, [match[1].decode() for match in _NO_RESULT.finditer(xml)])


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)
