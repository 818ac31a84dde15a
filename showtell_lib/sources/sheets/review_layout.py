"""Making a review workbook easy to check: each photo in its row, and its words in a menu."""

import io
from collections.abc import Sequence
from typing import Any

from openpyxl.drawing.image import Image as Picture
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.utils import get_column_letter
from openpyxl.utils.units import pixels_to_EMU, pixels_to_points
from openpyxl.worksheet.datavalidation import DataValidation
from PIL import Image

from core import UnreadableObject, UsageError, read_image
from showtell_lib.sources.sheets.cells import guarded

MOST_THUMBNAILS = 1_000
WIDTH, HEIGHT, MARGIN, TEXT_HEIGHT = 220, 160, 4, 22
"""In pixels."""
CHARACTER = 7
"""A column's width is counted in characters of this many pixels."""
HELP = "Correct a wrong guess, or empty it if no word fits. If it is right, put x under checked."


def lay_out(book: Any, photos: Sequence[Any], menus: Sequence[Sequence[str]]) -> None:
    """Before the first tab gets its rows. `menus` has each family's words."""
    tab, last = book.worksheets[0], len(photos) + 1
    tab.column_dimensions["A"].width = (WIDTH + 4 * MARGIN) / CHARACTER
    for column in range(2, len(menus) + 3):
        tab.column_dimensions[get_column_letter(column)].width = 18
    tab.column_dimensions[get_column_letter(len(menus) + 3)].hidden = True
    tab.column_dimensions[end := get_column_letter(len(menus) + 4)].width = 12
    tab.auto_filter.ref = f"A1:{end}{last}"
    for row, photo in enumerate(photos[:MOST_THUMBNAILS], 1):
        if picture := _thumbnail(photo, row):
            tab.add_image(picture)
            height = HEIGHT + 2 * MARGIN + TEXT_HEIGHT
            tab.row_dimensions[row + 1].height = pixels_to_points(height)

    lists = book.create_sheet("words")
    lists.sheet_state = "hidden"
    for row, words in enumerate(menus, 1):
        lists.append([guarded(word) for word in words])
        cells = f"words!$A${row}:${get_column_letter(len(words))}${row}"
        # It refuses nothing, as a new word may be typed.
        menu = DataValidation("list", cells, prompt=HELP, showInputMessage=True)
        menu.add("{0}2:{0}{1}".format(get_column_letter(row + 1), last))
        tab.data_validations.append(menu)
    lists.close()


def _thumbnail(photo: Any, row: int) -> Picture | None:
    """It lies wholly inside the cell of its path, so that it is sorted and deleted with its row."""
    try:
        image = Image.fromarray(read_image(photo))
    except (UnreadableObject, UsageError):
        return None
    scale = min(WIDTH / image.width, HEIGHT / image.height)
    size = (max(round(scale * image.width), 1), max(round(scale * image.height), 1))
    image.resize(size, reducing_gap=2).save(content := io.BytesIO(), "JPEG", quality=85)
    corners = (
        AnchorMarker(0, pixels_to_EMU(MARGIN + x), row, pixels_to_EMU(MARGIN + y))
        for x, y in ((0, 0), size)
    )
    picture = Picture(content)
    picture.anchor = TwoCellAnchor("twoCell", *corners)
    return picture
