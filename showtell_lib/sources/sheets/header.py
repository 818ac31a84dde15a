"""Finding a table's header, and its column of photos."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import attrs

from core.errors import ShowtellError, UsageError, unknown_name
from showtell_lib.sources.labels import listed, tidy
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.walking import RAW_SUFFIXES, names_image, suffix_of
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Row, spaced
from showtell_lib.sources.sheets.mask_column import MASK_HEADERS
from showtell_lib.sources.special_values import SPLITS

ROWS_TO_LOOK_AT = 200
_PHOTO_HEADER = re.compile(
    r"(image|img|photo|picture|pic|file|path)s?[ _.-]?(name|path|file|filename|id|url|uri)?|fname"
)
_ID_HEADER = re.compile(r"(.*[ _-])?(id|name|stem|key)(_code)?")

Named = Mapping[int, set[str]]
"""By column, those of the first cells that name a photo."""


@attrs.frozen
class Table:
    header: Row
    rows: Sequence[Row]
    images: int
    """The column of photos."""


def _first_cells(rows: Sequence[Row]) -> dict[int, set[str]]:
    columns = defaultdict(set)
    for _, row in rows[:ROWS_TO_LOOK_AT]:
        for at, cell in enumerate(row):
            if cell:
                columns[at].add(cell)
    return columns


def named_with_extensions(rows: Sequence[Row]) -> Named:
    return _most(
        {
            at: {cell for cell in column if names_image(cell) or suffix_of(cell) in RAW_SUFFIXES}
            for at, column in _first_cells(rows).items()
        }
    )


def named_on_disk(rows: Sequence[Row], locator: Locator) -> Named:
    return _most({at: locator.found(column) for at, column in _first_cells(rows).items()})


def _most(named: Named) -> Named:
    most = max(map(len, named.values()), default=0)
    return {at: named[at] for at in sorted(named) if len(named[at]) > most / 2}


def photo_header_rank(name: str) -> int:
    """How surely a header says that its column names the photos."""
    return 2 if _PHOTO_HEADER.fullmatch(tidy(name)) else bool(_ID_HEADER.fullmatch(tidy(name)))


def _cell(row: Row, at: int) -> str:
    return row.cells[at] if at < len(row.cells) else ""


def find_header(rows: Sequence[Row], reading: Reading, locator: Locator) -> Table:
    options = reading.options
    if options.photo_column is not None and not options.header:
        for index, row in enumerate(rows[:ROWS_TO_LOOK_AT]):
            if (wanted := tidy(options.photo_column)) in (names := list(map(tidy, row.cells))):
                return Table(row, rows[index + 1 :], names.index(wanted))
        widest = max(rows[:ROWS_TO_LOOK_AT], key=lambda row: len(row.cells))
        raise unknown_name("column", options.photo_column, widest.cells)

    named = named_with_extensions(rows)
    here = {at: names for at, names in named.items() if len(named) > 1 and locator.found(names)}
    remote = all("://" in cell for names in named.values() for cell in names)
    by_id = not here and remote and not any(map(locator.found, named.values()))
    if by_id and (ids := named_on_disk(rows, locator)):
        named = ids
    else:
        named, by_id = here or named, False
    if not named:
        raise ShowtellError(
            f"{reading.path} has no column of image paths, or no rows. Give each photo a row, "
            "with a name like photos/a.jpg. If the names lack their extensions, give --images "
            "the photos' folder."
        )
    first = next(i for i, row in enumerate(rows) if any(_cell(row, a) in named[a] for a in named))
    above = [index for index in range(first) if len(rows[index].cells) > 1]
    if options.header or not above:
        return _with_header(rows[first:], list(named), reading)

    masks = [at for at in named if spaced(_cell(rows[above[-1]], at)) in MASK_HEADERS]
    named = {at: names for at, names in named.items() if at not in masks} or named
    ranks = {
        (i, at): photo_header_rank(_cell(rows[i], at)) for i in reversed(above) for at in named
    }
    index, images = max(ranks, key=lambda spot: ranks[spot] if by_id else ranks[spot] == 2)
    if by_id and not ranks[index, images]:
        # The first photos may be missing, and their rows are no header.
        width = Counter(len(row.cells) for row in rows[first:]).most_common(1)[0][0]
        index = next((i for i in above if len(rows[i].cells) >= width), index)
        below = _first_cells(rows[index + 1 :])
        if any(cell in below[at] for at, cell in enumerate(rows[index].cells)):
            return _with_header(rows[index:], list(named), reading)
    rivals = [at for at in named if ranks[index, at] == ranks[index, images]]
    if by_id and len({tuple(_cell(row, at) for row in rows[first:]) for at in rivals}) > 1:
        raise ShowtellError(
            f"{reading.path}: the columns {listed(_cell(rows[index], at) for at in rivals)} could "
            "each name the photos. Choose one with --photo-column NAME."
        )
    return Table(rows[index], rows[index + 1 :], images)


def _with_header(rows: Sequence[Row], likely: list[int], reading: Reading) -> Table:
    """The table that begins at its first photo, under the given header or the only one possible."""
    options, images = reading.options, likely[0]
    if names := [tidy(name) for name in options.header]:
        if options.photo_column is not None:
            if tidy(options.photo_column) not in names:
                raise unknown_name("column", options.photo_column, names)
            images = names.index(tidy(options.photo_column))
        if images >= len(names):
            raise UsageError(f"The photos are in column {images + 1}, and --header stops short.")
        return Table(Row(0, names), rows, images)
    columns = _first_cells(rows)
    names = [
        "image" if at == images else "split" if _are_splits(columns[at]) else "label"
        for at in range(max(len(row.cells) for row in rows))
    ]
    if names.count("label") != 1 or rows[0].number > 1:
        example = ",".join(dict.fromkeys(names)).replace("label", "colour,shape")
        raise reading.error(
            rows[0].number,
            "the photos begin with no header above them. Add a row that names the columns, or "
            f"give it as --header {example}. If a row ends in its tags, name the last one 'tags'.",
        )
    reading.notes.append(f"{reading.path} has no header, so it was read as {','.join(names)}.")
    return Table(Row(0, names), rows, images)


def _are_splits(column: set[str]) -> bool:
    return bool(column) and set(map(tidy, column)) <= SPLITS
