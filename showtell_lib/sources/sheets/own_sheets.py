"""Reading back a sheet that showtell wrote, whose words and names may look like anything.

The sheet of taught labels is:

    image, a column for each family, [x0, y0, x1, y1, partly boxed, no object], taught from

The last is the photo's address, by which it is found if the sheet has been moved.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from core.errors import ShowtellError
from showtell_lib.sources.labels import SAYS_NONE, Kind, as_word, tidy
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.name_matching import unescaped
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Row
from showtell_lib.sources.sheets.header import Table

TAUGHT_FROM = "taught from"
_BOX_COLUMNS = ("x0", "y0", "x1", "y1", "partly boxed", "no object")


def box_header(families: Collection[str]) -> list[str]:
    """A name that a family has is given underscores, which mean nothing in a box's column."""
    spellings = ((name + "_" * n for n in range(len(families) + 1)) for name in _BOX_COLUMNS)
    return [next(name for name in names if name not in families) for names in spellings]


def taught_labels(header: Row, rows: Iterable[Row], reading: Reading, locator: Locator) -> Table:
    """The table of a sheet of taught labels, without its last column."""
    last, body = len(header.cells) - 1, []
    for number, cells in rows:
        if len(cells) == last + 1:
            body.append(Row(number, [_photo(cells[0], cells[last], locator), *cells[1:last]]))
        else:
            body.append(Row(number, cells))
    names = header.cells[:last]
    has_boxes = tuple(name.rstrip("_") for name in names[-len(_BOX_COLUMNS) :]) == _BOX_COLUMNS
    columns = range(1, last - has_boxes * len(_BOX_COLUMNS))
    declare({names[at]: {c[at] for _, c in body if at < len(c)} for at in columns}, reading)
    return Table(Row(header.number, names), body, 0)


def _photo(cell: str, address: str, locator: Locator) -> str:
    if locator.chosen or locator.exactly(cell) or not address.startswith("file:///"):
        return cell
    path = Path(unescaped(urlsplit(address).path).removeprefix("/" * (os.name == "nt")))
    is_same = any(text.endswith(path.name) for text in (cell, unescaped(cell)))
    return str(path) if is_same and os.path.isfile(path) else cell  # noqa: PTH113


def declare(cells: Mapping[str, Iterable[str]], reading: Reading) -> None:
    """For a new words file, take these families and words as known, so that none is guessed at."""
    if reading.options.one_hot or reading.known.keys() & map(tidy, cells):
        return
    not_words = {"", *SAYS_NONE, *map(tidy, reading.options.missing or ())}
    kinds: dict[str, Kind] = {}
    words: dict[str, list[str]] = {}
    for header, texts in cells.items():
        if not (said := set(map(tidy, texts)) - {""}):
            continue
        with suppress(ShowtellError):  # It is refused, with its row, as any other sheet's is.
            name = as_word(header, "")
            is_answer = said <= {"yes", "no"}
            words[name] = [name] if is_answer else [as_word(w, "") for w in said - not_words]
            kinds[name] = "yes/no" if is_answer else "choice"
    reading.known = {**reading.known, **kinds}
    reading.known_words = {**reading.known_words, **words}
