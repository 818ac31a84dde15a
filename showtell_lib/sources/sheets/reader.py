"""Reading a sheet: from its table to photos and their labels."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from pathlib import Path

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.boxes.other_formats import EXPORT_INSTEAD, has_nested_boxes
from showtell_lib.sources.boxes.placing import placed
from showtell_lib.sources.labels import NONE, Photo, Source, listed, tidy
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.box_columns import take_boxes
from showtell_lib.sources.sheets.cells import Column, spaced
from showtell_lib.sources.sheets.columns import for_family, photo_rows, read_columns
from showtell_lib.sources.sheets.families import Family, read_column
from showtell_lib.sources.sheets.ignored_columns import ANNOTATORS, to_teach
from showtell_lib.sources.sheets.mask_column import take_masks
from showtell_lib.sources.sheets.reshaping import from_long_form, from_one_hot, without
from showtell_lib.sources.sheets.table import read_table
from showtell_lib.sources.special_values import UNLABELLED

UNSURE = UNLABELLED | {"?"}


def read_sheet(family: str | None, reading: Reading) -> Source:
    locator = Locator(reading.path.parent, reading)
    try:
        table = read_table(reading, locator)
    except ShowtellError:
        _refuse_nested_boxes(reading)
        raise
    written = {n: row[table.images] for n, row in table.rows if table.images < len(row)}
    files = locator.locate(filter(None, written.values()))
    found = {cell for cell, file in files.items() if isinstance(file, Path)}
    rows = photo_rows(table, found, reading)
    no_path = UnreadableObject(reading.path, "the row has labels but no image path")
    images = {n: files.get(written.get(n, ""), no_path) for n, _ in rows}

    columns = read_columns(table, rows, family, reading)
    masks, drawn = take_masks(columns, reading), take_boxes(columns, reading)
    boxes = drawn.boxes if drawn else {}
    if drawn:  # A row that says "?" has not been labelled, unlike one that says nothing.
        unsure = {n for n, cells in rows if n not in boxes and UNSURE & set(map(tidy, cells))}
        if unsure:
            images = {row: image for row, image in images.items() if row not in unsure}
            columns = {name: without(column, unsure) for name, column in columns.items()}
            reading.warn(f"left out the {len(unsure):,} rows that are marked as unlabelled.")
    else:
        _refuse_nested_boxes(reading)
    # Rows add up to one opinion if they are of one photo or object, and by one person. Opinions
    # that differ stay apart, so that teaching reports them.
    people = [c for name, c in columns.items() if ANNOTATORS.fullmatch(spaced(name))]
    people = [column for column in people if column.name not in reading.known]
    opinions: dict[int, Hashable] = {
        row: row
        if image is no_path
        else (image, boxes.get(row), *(c.cells.get(row) for c in people))
        for row, image in images.items()
    }
    if family is not None and family in columns:
        columns = {family: columns[family]}
    else:
        columns = to_teach(from_long_form(columns, opinions, reading), reading)
        columns = for_family(from_one_hot(columns, family, reading), family)
    _refuse_numbered(columns, reading)
    families, meanings = _families(columns, opinions, reading)

    by_row = _photos(images, opinions, families, masks)
    kinds = {found.name: found.kind for found in families}
    if reading.reviewed and not kinds:  # Nothing was checked, which is no fault of the sheet.
        kinds = {name: reading.known[name] for name in table.header.cells if name in reading.known}
        if kinds:
            return Source(
                kinds, [], reading.warnings, reading.notes, reviewed=True, sample=reading.sample
            )
    if not (photos := [photo for photo in by_row.values() if photo.labels]):
        raise ShowtellError(
            " ".join([*reading.warnings, *reading.notes, f"{reading.path} labels no photos."])
            + " Give it a column for each family, with a word in its cells."
        )
    if drawn:
        photos = placed([drawn.annotation(*item) for item in by_row.items()], reading)
    name = table.header.cells[table.images] or f"column {table.images + 1}"
    meanings += [f"{len(masks):,} masks, which only a normal word uses"] * bool(masks)
    summary = f"Read {reading.path}: {'; '.join([f'photos in {name!r}', *meanings])}."
    return Source(
        kinds,
        photos,
        reading.warnings,
        [summary, *reading.notes],
        has_boxes=drawn is not None,
        reviewed=reading.reviewed,
        sample=reading.sample,
    )


def _refuse_nested_boxes(reading: Reading) -> None:
    """What is left of such a file without its boxes is bookkeeping, and no words."""
    options = reading.options
    is_settled = (
        options.boxes or options.columns or options.ignore or options.choice or options.tags
    )
    if not is_settled and has_nested_boxes(reading.path):
        raise reading.error(
            0,
            f"it seems to hold boxes, in no format that is read. {EXPORT_INSTEAD} To teach its "
            "other columns as words of whole photos, give --boxes none.",
        )


def _refuse_numbered(columns: Mapping[str, Column], reading: Reading) -> None:
    """`label 1` and `label 2` with the same words may be a photo's tags, or two people's views."""
    groups = defaultdict(list)
    for name, column in columns.items():
        match = re.fullmatch(r"(label|class|category|word) ?\d+", spaced(name))
        if match and column.kind is None and name not in reading.known:
            groups[match[1]].append(column)
    for first, *others in groups.values():
        if any(first.values & other.values - {"none", "0", "1"} for other in others):
            names = [column.name for column in (first, *others)]
            raise reading.error(
                0,
                f"the columns {listed(names)} share their words. If together they list a photo's "
                "tags, give --tags for each. Otherwise choose one with --column NAME, or keep "
                "them as families with --choice for each.",
            )


def _families(
    columns: Mapping[str, Column], opinions: Mapping[int, Hashable], reading: Reading
) -> tuple[list[Family], list[str]]:
    """The families in the columns' order, and phrases that say which columns gave what."""
    read = {name: read_column(column, opinions, reading) for name, column in columns.items()}
    tagged: dict[Hashable, set[str]] = defaultdict(set)
    rows = set[int]()
    for parts in read.values():
        if not isinstance(parts, Family):
            rows.update(parts)
            for row, words in parts.items():
                tagged[opinions[row]].update(words)
    tags = [
        Family(tag, "tag", {row: tag if tag in tagged[opinions[row]] else NONE for row in rows})
        for tag in sorted(set().union(*tagged.values()))
    ]
    families: list[Family] = []
    names: dict[str, list[str]] = defaultdict(list)
    for name, found in read.items():
        if isinstance(found, Family):
            families.append(found)
        elif "tag" not in names:
            families += tags
        names[found.kind if isinstance(found, Family) else "tag"].append(name)
    if clash := {tag.name for tag in tags} & {*names["choice"], *names["yes/no"]}:
        raise reading.error(0, f"{min(clash)!r} is both a column and a tag. Keep one of them.")
    phrases = {
        "choice": "the family" if len(names["choice"]) == 1 else "the families",
        "yes/no": "yes or no for",
        "tag": f"{len(tags):,} tags in",
    }
    return families, [
        f"{phrases[kind]} {listed(names[kind], 12)}" for kind in phrases if names[kind]
    ]


def _photos(
    images: Mapping[int, Path | UnreadableObject],
    opinions: Mapping[int, Hashable],
    families: list[Family],
    masks: Mapping[int, Path],
) -> dict[int, Photo]:
    """By row, but for the rows that only add to an earlier one."""
    photos = {}
    earlier: dict[Hashable, dict[str, str]] = {}
    for row, image in images.items():
        labels = {f.name: f.labels[row] for f in families if row in f.labels}
        first = earlier.setdefault(opinions[row], labels)
        if (
            first is not labels
            and row not in masks
            and all(first.get(name, w) == w for name, w in labels.items())
        ):
            first.update(labels)
        else:
            photos[row] = Photo(image, labels, f"row {row}", mask=masks.get(row))
    return photos
