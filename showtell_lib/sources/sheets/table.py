"""From a file of any format to its table: the rows of one tab, under their header."""

from core.errors import ShowtellError, UsageError, unknown_name
from showtell_lib.sources.labels import SURENESS, listed, tidy
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Row
from showtell_lib.sources.sheets.csv_files import read_csv
from showtell_lib.sources.sheets.header import (
    Table,
    find_header,
    named_on_disk,
    named_with_extensions,
)
from showtell_lib.sources.sheets.json_files import is_json, read_json
from showtell_lib.sources.sheets.own_sheets import TAUGHT_FROM, taught_labels
from showtell_lib.sources.sheets.review_sheets import said_in_review
from showtell_lib.sources.sheets.xlsx_files import Tab, is_workbook, read_tabs
from showtell_lib.sources.text import read_bytes, read_text


def read_table(reading: Reading, locator: Locator) -> Table:
    path = reading.path
    content = read_bytes(path)
    if is_workbook(content):
        rows = _tab(read_tabs(content, path), reading, locator)
    elif reading.options.tab is not None:
        raise UsageError(f"{path} is not a workbook, so it has no tabs. Leave out --tab.")
    else:
        text, warnings = read_text(content, path)
        reading.warnings += warnings
        rows = read_json(text, path) if is_json(text, path) else read_csv(text, path)
    if not rows:
        raise ShowtellError(f"{path} is empty. Give it a header, and a row for each photo.")
    header, plain = rows[0].cells, not (reading.options.header or reading.options.photo_column)
    # A review sheet is known by its header, as its words and names may look like anything.
    if plain and (header[0], header[-1]) == ("image", SURENESS):
        return said_in_review(Table(rows[0], rows[1:], 0), reading)
    if plain and (header[0], header[-1]) == ("image", TAUGHT_FROM):
        return taught_labels(rows[0], rows[1:], reading, locator)
    if max(len(row.cells) for row in rows) == 1 and named_with_extensions(rows):
        raise ShowtellError(
            f"{path} has only one column. Add a column for each family, and part the columns "
            "with commas, semicolons or tabs."
        )
    return said_in_review(find_header(rows, reading, locator), reading)


def _tab(tabs: dict[str, Tab], reading: Reading, locator: Locator) -> list[Row]:
    if (wanted := reading.options.tab) is not None:
        if not (names := [name for name in tabs if tidy(name) == tidy(wanted)]):
            raise unknown_name("tab", wanted, tabs)
    else:
        names = [name for name, tab in tabs.items() if named_with_extensions(tab.rows)]
        names = names or [name for name, tab in tabs.items() if named_on_disk(tab.rows, locator)]
        if len(names) > 1:
            reading.warn(f"read the tab {names[0]!r}, and not {listed(names[1:])} (see --tab).")
    names = names or [name for name, tab in tabs.items() if tab.rows or tab.uncomputed]
    if not names:
        return []
    rows, uncomputed = tabs[names[0]]
    if uncomputed:
        reading.warn(
            f"{len(uncomputed):,} formulas, as in {uncomputed[0]}, were saved without their "
            "results, and are read as empty. Open it in a spreadsheet, and save it again."
        )
    return rows
