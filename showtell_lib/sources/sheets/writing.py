"""Writing a sheet of labels that is read back as it was meant."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from core.errors import UsageError
from core.files import replacing, set_aside
from core.progress import Progress
from showtell_lib.sources.sheets.cells import guarded, unguarded
from showtell_lib.sources.sheets.review_sheets import OWN_COLUMNS, record

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in SHEET_SUFFIXES:
        raise UsageError(f"Cannot write a sheet to {path}. End its name in .csv, .tsv or .xlsx.")


def write_sheet(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    path: Path,
    progress: Progress,
    lay_out: Callable[[Any], None] | None = None,
) -> None:
    """Each row is a photo, then texts, then perhaps its sureness as a float.

    Photos are written relative to the sheet. An earlier file at `path` is kept beside it.
    `lay_out` is given a workbook before its rows.
    """
    check_sheet_path(path)
    folder = path.parent.resolve()
    table = [list(header)]
    table += ([_photo_cell(photo, folder), *map(_cell, rest)] for photo, *rest in rows)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(table, scratch, lay_out)
        else:
            # Without the BOM, Excel takes UTF-8 for its own region's encoding.
            with scratch.open("w", encoding="utf-8-sig", newline="") as file:
                delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
                csv.writer(file, delimiter=delimiter).writerows(map(guarded, row) for row in table)
        if path.is_file():  # It may hold corrections that were never taught.
            progress.note(f"The earlier {path} is kept as {set_aside(path)}.")


def write_review(
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    menus: Sequence[Sequence[str]],
    path: Path,
    progress: Progress,
    *,
    sample: bool,
) -> None:
    """Each row is a photo, a guess for each family, and its sureness.

    `menus` has what each family's cells may say. `sample` says that the rows were drawn at random.
    """

    def lay_out(book: Any) -> None:
        from showtell_lib.sources.sheets import review_layout

        review_layout.lay_out(book, [row[0] for row in rows], menus)

    table = []
    for draw, (photo, *guesses, sureness) in enumerate(rows, 1):
        guessed = record(dict(zip(header[1:-1], guesses, strict=True)), draw if sample else None)
        table.append([photo, *guesses, "", guessed, sureness])
    write_sheet([*header[:-1], *OWN_COLUMNS], table, path, progress, lay_out)


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def _photo_cell(photo: Any, folder: Path) -> str:
    if not isinstance(photo, str | os.PathLike):
        photo = getattr(photo, "filename", "")  # A PIL image may know its file.
    if not photo:
        return "an image"
    absolute = Path(photo).parent.resolve() / Path(photo).name
    try:
        text = Path(os.path.relpath(absolute, folder)).as_posix()
    except ValueError:  # It is on another drive.
        text = absolute.as_posix()
    # A cell loses its outer spaces and cannot hold every byte, but an address can spell any name.
    if text.isprintable() and text == text.strip() and not text.lower().startswith(("file:", "#")):
        return text
    return f"file:{quote(os.fsencode(text))}"


def _write_workbook(
    table: list[list[str]], path: Path, lay_out: Callable[[Any], None] | None
) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment

    book = openpyxl.Workbook(write_only=True)
    tab = book.create_sheet("labels")
    tab.freeze_panes, middle = "A2", Alignment(vertical="center")
    try:
        if lay_out:
            lay_out(book)
        for row in table:
            # A text cell needs no guard, unless reading it would take something off.
            texts = (text if unguarded(text) == text else guarded(text) for text in row)
            cells = [WriteOnlyCell(tab, text) for text in texts]
            for cell in cells:
                cell.data_type, cell.number_format = "s", "@"  # Never a formula, number or date.
            for cell in cells[1:]:
                cell.alignment = middle  # Beside the photo, if the row has one.
            tab.append(cells)
        tab.close()
    except OSError:
        # openpyxl's temporary file, left open, would print a traceback as it is collected.
        for opened in book.worksheets:
            with suppress(Exception):
                opened._writer.close()
        raise
    book.save(packed := io.BytesIO())  # So would its archive.
    path.write_bytes(packed.getbuffer())
