"""From a table's rows to its columns."""

import re
from collections.abc import Collection
from functools import cache

import attrs

from core.errors import UsageError, unknown_name
from showtell_lib.sources.labels import Kind, tidy
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets import tags
from showtell_lib.sources.sheets.cells import Column, Row
from showtell_lib.sources.sheets.header import Table
from showtell_lib.sources.sheets.ignored_columns import why_bookkeeping
from showtell_lib.sources.special_values import MISSING, number

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count|average|mean):?")


def photo_rows(table: Table, found: Collection[str], reading: Reading) -> list[Row]:
    """The rows that are about photos, and not remarks, totals or the header again."""
    header = [tidy(cell) for cell in table.header.cells]
    ends_in_tags = reading.options.header and (
        tags.named_for_tags(header[-1]) or header[-1] in map(tidy, reading.options.tags)
    )
    rows = []
    for row_number, row in table.rows:
        image = row[table.images] if table.images < len(row) else ""
        if image not in found and not names_image(image):
            is_total = any(_TOTAL.fullmatch(tidy(cell)) for cell in (row[0], image))
            is_remark = len(row) == 1 or row[0].startswith("#") or not "".join(row).strip("-=:+")
            if is_remark or is_total or [*map(tidy, row)] == header:
                continue
            if image and tidy(image) in header:
                message = "a second table begins here, under another header. Give it its own file."
                raise reading.error(row_number, message)
        if len(row) > len(header):
            if not ends_in_tags:
                raise reading.error(
                    row_number,
                    f"{row[-1]!r:.60} is in column {len(row)}, but the header names "
                    f"{len(header)}. Name that column, or quote the cell that holds a delimiter.",
                )
            rest = (reading.options.separator or ";").join(row[len(header) - 1 :])
            row = [*row[: len(header) - 1], rest]
        later = (line for cell in row if not cell.isprintable() for line in cell.splitlines()[1:])
        parts = (part for line in later for part in re.split("[,;\t|]", line))
        joined = any(names_image(part) and part not in image for part in parts)
        if joined or (image not in found and "\n" in image):
            raise reading.error(
                row_number, "a stray quotation mark joins it to the rows below. Remove the mark."
            )
        rows.append(Row(row_number, row))
    return rows


def read_columns(
    table: Table, rows: list[Row], family: str | None, reading: Reading
) -> dict[str, Column]:
    """The filled columns besides the photos', by name."""
    options, tidied = reading.options, cache(tidy)
    spellings = {tidy(name): name for name in reading.known}
    header = [spellings.get(name := tidy(cell), name) for cell in table.header.cells]
    for name in (*options.columns, *options.ignore, *options.choice, *options.tags):
        if tidy(name) not in map(tidy, header):
            raise unknown_name("column", name, filter(None, header))
    kinds: dict[str, Kind] = dict.fromkeys(map(tidy, options.choice), "choice")
    if both := kinds.keys() & map(tidy, options.tags):
        raise UsageError(f"{min(both)!r} is given to both --choice and --tags. Keep one.")
    kinds |= dict.fromkeys(map(tidy, options.tags), "tag")
    missing = MISSING if options.missing is None else set(map(tidy, options.missing))
    missing_numbers = set(map(number, missing)) - {None}

    columns: dict[str, Column] = {}
    for at, name in enumerate(header):
        if at == table.images or name in map(tidy, options.ignore):
            continue
        words = set(
            map(tidy, reading.known_words.get(name) or reading.known_words.get(family or "", ()))
        )
        column = Column(name, {}, kind=kinds.get(name))
        for row, cells in rows:
            if at >= len(cells) or not (cell := tidied(cells[at])):
                continue
            is_missing = cell in missing or (missing_numbers and number(cell) in missing_numbers)
            if is_missing and cell not in words:
                column.dropped[cell] += 1
                continue
            column.cells[row] = cell
            if cell != cells[at]:
                column.written[row] = cells[at]
        if not column.cells or (not name and len(column.values) == len(column.cells)):
            continue
        # Some forms tick a column by writing its name in it.
        if set(column.cells.values()) == {name} and name not in reading.known and not column.kind:
            column = Column(name, dict.fromkeys(column.cells, "yes"))
        if not name:
            message = f"column {at + 1} has no name. Name it, or delete it."
            raise reading.error(table.header.number, message)
        if name not in columns:
            columns[name] = column
        elif not why_bookkeeping(column, among_answers=False, alone=False):
            raise reading.error(table.header.number, f"two columns are named {name!r}. Rename one.")
    return columns


def for_family(columns: dict[str, Column], family: str | None) -> dict[str, Column]:
    """The column that --family picks, or else the only one, under that name."""
    if family is None or not columns:
        return columns
    if family not in columns and len(columns) > 1:
        raise unknown_name("column", family, columns)
    column = columns.get(family) or next(iter(columns.values()))
    return {family: attrs.evolve(column, name=family)}
