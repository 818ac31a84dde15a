"""Finding the table in a sheet: its delimiter, its header and its column of images."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from core.errors import ShowtellError
from showtell_lib.sources import cells
from showtell_lib.sources.cells import Row
from showtell_lib.sources.folders import names_image
from showtell_lib.sources.labels import tidy

ROWS_TO_LOOK_AT = 200
_IMAGE_HEADER = re.compile(r"(image|img|photo|picture|file|path)s?[ _-]?(name|path|file)?")


@attrs.frozen
class Table:
    header: Row
    rows: Sequence[Row]
    images: int
    """The column of image paths."""


def read_table(path: Path) -> tuple[Table, list[str]]:
    """The table in a sheet, and warnings about how it was read."""
    content = cells.read_bytes(path)
    if cells.is_workbook(content):
        tabs = cells.workbook_tabs(content, path)
        names = [name for name, rows in tabs.items() if _image_columns(rows)]
        others = [f"{path}: read the tab {names[0]!r}, and not {name!r}." for name in names[1:]]
        rows = tabs[names[0]] if names else next(filter(None, tabs.values()), [])
        return _table(rows, path), others
    text, assumed = cells.decode(content, path)
    delimiter = max(cells.DELIMITERS, key=lambda mark: _plausibility(text, mark, path))
    table = _table(cells.filled(cells.text_rows(text, delimiter, path), path), path)
    warning = f"{path} is not UTF-8, so it was read as Windows-1252. Check the words' spelling."
    return table, [warning] if assumed else []


def _plausibility(text: str, delimiter: str, path: Path) -> tuple[int, int]:
    """How many of the first rows fit the header and name an image, and the header's width."""
    with suppress(ShowtellError):
        start = cells.text_rows(text[:200_000], delimiter, path, strict=False)
        table = _table(cells.filled(itertools.islice(start, ROWS_TO_LOOK_AT), path), path)
        width = len(table.header.cells)
        fitting = (row for _, row in table.rows if table.images < len(row) <= width)
        return sum(names_image(row[table.images]) for row in fitting), width
    return -1, text[:10_000].count(delimiter)


def _image_columns(rows: Sequence[Row]) -> Counter[int]:
    start = rows[:ROWS_TO_LOOK_AT]
    return Counter(at for _, row in start for at, cell in enumerate(row) if names_image(cell))


def _table(rows: Sequence[Row], path: Path) -> Table:
    if not rows:
        raise ShowtellError(f"{path} is empty. Give it a header, and a row for each photo.")
    counts = _image_columns(rows)
    if not counts:
        raise ShowtellError(
            f"{path} has no column of image paths, or no rows. Give each photo a row, with a name "
            "like photos/a.jpg, extension included."
        )
    likely = sorted(at for at, count in counts.items() if count > max(counts.values()) / 2)
    first = next(
        index
        for index, (_, row) in enumerate(rows)
        if any(at < len(row) and names_image(row[at]) for at in likely)
    )
    above = [index for index in range(first) if len(rows[index].cells) > 1]
    if not above:
        if max(len(row.cells) for row in rows) == 1:
            raise ShowtellError(
                f"{path} has only one column. Add a column for each family, and part the columns "
                "with commas, semicolons or tabs."
            )
        raise ShowtellError(
            f"{path}, row {rows[first].number}: the photos begin with no header above them. Add a "
            "row that names the columns, such as image,colour."
        )
    named = (
        (index, at)
        for index in reversed(above)
        for at in likely
        if at < len(rows[index].cells) and _IMAGE_HEADER.fullmatch(tidy(rows[index].cells[at]))
    )
    index, images = next(named, (above[-1], likely[0]))
    return Table(rows[index], rows[index + 1 :], images)
