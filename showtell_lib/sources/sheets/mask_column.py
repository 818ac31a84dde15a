"""The column of a sheet that names each defect's mask."""

from collections.abc import Mapping
from pathlib import Path

from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Column, spaced

MASK_HEADERS = ("mask", "masks", "mask path", "mask file", "ground truth")


def take_masks(columns: dict[str, Column], reading: Reading) -> Mapping[int, Path]:
    """By row. Their column is taken out of `columns`. Whether each is there is seen on reading."""
    for name, column in columns.items():
        if spaced(name) in MASK_HEADERS and any(map(names_image, column.values)):
            del columns[name]
            cells = {row: column.written.get(row, cell) for row, cell in column.cells.items()}
            cells = {row: cell for row, cell in cells.items() if names_image(cell)}
            locator = Locator(reading.path.parent, reading)
            found = {cell: locator.exactly(cell) for cell in cells.values()}
            return {row: found[cell] or reading.path.parent / cell for row, cell in cells.items()}
    return {}
