"""What a sheet's columns mean: a family, a yes/no word, tags, or nothing to be learned."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import attrs

from core.errors import ShowtellError, UnreadableObject, unknown_name
from showtell_lib.sources.folders import names_image, ordinary_file
from showtell_lib.sources.labels import NONE, SAYS_NONE, Kind, Photo, Source, as_word, tidy
from showtell_lib.sources.layout import Table, read_table
from showtell_lib.sources.locating import Locator

YESES = frozenset({"yes", "y", "true", "1", "x", "✓", "✔", "ja", "oui", "sí", "wahr", "vrai"})
NOES = frozenset({"no", "n", "false", "0", "✗", "nein", "non", "falsch", "faux"})
BLANKS = frozenset({"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null"})
TAGS = "tags"
SURENESS = "sureness"

_NOT_A_FAMILY = re.compile(
    rf"#|no\.|row|index|unnamed: \d+|{SURENESS}|url|date|time|timestamp|description|caption"
    r"|(.*[ _-])?(id|uuid|notes?|comments?|remarks?)"
)

Cells = dict[int, str]
"""A column's filled cells, by row number."""


@attrs.frozen
class _Family:
    name: str
    kind: Kind
    labels: Cells


def read_sheet(path: Path, family: str | None, known: Mapping[str, Kind]) -> Source:
    table, warnings = read_table(path)
    images, columns = _columns(table, path)
    if family in columns:
        columns = {family: columns[family]}
    else:
        for name in [name for name in columns if name not in known]:
            if reason := _why_not_labels(name, columns[name]):
                del columns[name]
                if name != SURENESS:
                    warnings.append(f"{path}: left out the column {name!r}, {reason}.")
        if family and len(columns) > 1:
            raise unknown_name("column", family, columns)
        columns = {family or name: column for name, column in columns.items()}

    families: dict[str, _Family] = {}
    for name, column in columns.items():
        for found in _families(name, column, known.get(name), path):
            if families.setdefault(found.name, found) is not found:
                raise ShowtellError(
                    f"{path}: {found.name!r} is both a column and a tag. Keep one of them."
                )
    locator = Locator(path.parent)
    photos = []
    for number, written in images.items():
        labels = {name: f.labels[number] for name, f in families.items() if number in f.labels}
        if labels:
            photos.append(Photo(_image(written, locator, path), labels, f"row {number}"))
    if not photos:
        raise ShowtellError(
            " ".join([*warnings, f"{path} labels no photos."])
            + " Give it a column for each family, with a word in its cells."
        )
    if locator.moved:
        warnings.append(
            f"{path}: {locator.moved:,} absolute paths don't exist here, and were found by their "
            "endings in the sheet's folder."
        )
    return Source({name: found.kind for name, found in families.items()}, photos, warnings)


def _image(written: str, locator: Locator, sheet: Path) -> Path | UnreadableObject:
    if not written:
        return UnreadableObject(sheet, "the row has labels but no image path")
    if re.match(r"https?://", written, re.IGNORECASE):
        return UnreadableObject(written, "it is a web address, so download the photo first")
    return ordinary_file(locator.find(written))


def _columns(table: Table, path: Path) -> tuple[Cells, dict[str, Cells]]:
    """The image paths as written, and the other columns, tidied, by name."""
    header = [tidy(cell) for cell in table.header.cells]
    images: Cells = {}
    filled: list[Cells] = [{} for _ in header]
    for number, row in table.rows:
        cells = [tidy(cell) for cell in row]
        image = row[table.images] if table.images < len(row) else ""
        is_remark = not names_image(image) and (len(row) == 1 or row[0].startswith("#"))
        if cells == header or is_remark:
            continue
        if len(row) > len(header):
            raise ShowtellError(
                f"{path}, row {number}: {row[-1]!r:.60} is in column {len(row)}, but the header "
                f"names {len(header)}. Name that column, or quote the cell that holds a delimiter."
            )
        if any(names_image(part) for cell in row for part in _later_lines(cell)):
            raise ShowtellError(
                f"{path}, row {number}: a stray quotation mark joins it to the rows below. "
                "Remove the mark."
            )
        images[number] = image
        for at, cell in enumerate(cells):
            if at != table.images and cell not in BLANKS:
                filled[at][number] = cell

    columns: dict[str, Cells] = {}
    where = f"{path}, row {table.header.number}"
    for at, (name, column) in enumerate(zip(header, filled, strict=True)):
        if not column or (not name and len(set(column.values())) == len(column)):
            continue
        if not name:
            raise ShowtellError(f"{where}: column {at + 1} has no name. Name it, or delete it.")
        if name in columns and not _NOT_A_FAMILY.fullmatch(name):
            raise ShowtellError(f"{where}: two columns are named {name!r}. Rename one.")
        columns[name] = column
    return images, columns


def _later_lines(cell: str) -> list[str]:
    """What would be cells, in the lines of `cell` after its first."""
    return [part for line in cell.splitlines()[1:] for part in re.split("[,;\t|]", line)]


def _why_not_labels(name: str, column: Cells) -> str | None:
    if _NOT_A_FAMILY.fullmatch(name):
        return "which by its name holds ids or notes (--family teaches it all the same)"
    counts = Counter(column.values())
    if name == TAGS or set(counts) <= YESES | NOES:
        return None
    if sum(count for count in counts.values() if count == 1) > max(len(column) / 2, 2):
        return "as most of its values occur only once, like ids or notes"
    return None


def _refuse_lists(name: str, column: Cells, path: Path) -> None:
    """Beside "sale", a cell of "sale; outdoor" is two words, and must not be learned as a third."""
    values = set(column.values())
    for number, cell in column.items():
        parts = re.split(r" ?(?:[;|]|,(?!\d)) ?", cell)
        if len(parts) > 1 and values.intersection(parts):
            raise ShowtellError(
                f"{path}, row {number}: {cell!r:.60} is several words, and a photo has one word of "
                f"{name!r}. Keep one, or name the column {TAGS!r} if its words are independent."
            )


def _families(name: str, column: Cells, known: Kind | None, path: Path) -> list[_Family]:
    def word(text: str, number: int) -> str:
        where = f"{path}, row {number}: the cell under {name!r}"
        if re.fullmatch(r"#(div/0!|name\?|null!|num!|ref!|value!)", text):
            raise ShowtellError(f"{where} holds the error {text.upper()}. Mend its formula.")
        return as_word(text, where)

    name = as_word(name, f"{path}: a column's name")
    if name == TAGS:
        tagged = {
            number: {word(tag, number) for tag in re.split("[;,|]", cell) if tag.strip()}
            for number, cell in column.items()
        }
        return [
            _Family(tag, "tag", {n: tag if tag in own else NONE for n, own in tagged.items()})
            for tag in sorted(set().union(*tagged.values()) - SAYS_NONE)
        ]
    # A program that met an empty cell in a column of whole numbers writes 2 as 2.0.
    if all(re.fullmatch(r"\d+([.,]0)?", cell) for cell in column.values()):
        column = {number: re.sub(r"[.,]0$", "", cell) for number, cell in column.items()}
    values = set(column.values())
    answers = values <= YESES | NOES or bool(values & {"yes", "no", "true", "false"})
    if known == "choice" or not (known or answers):
        if not known:
            _refuse_lists(name, column, path)
        first_rows = {cell: number for number, cell in reversed(column.items())}
        words = {c: NONE if c in SAYS_NONE else word(c, n) for c, n in first_rows.items()}
        return [_Family(name, "choice", {number: words[cell] for number, cell in column.items()})]
    for number, cell in column.items():
        if cell not in YESES | NOES | SAYS_NONE:
            raise ShowtellError(
                f"{path}, row {number}: {name!r} is a yes/no column, but this cell says "
                f"{cell!r:.60}. Write yes or no (or none, in a family), or leave it empty."
            )
    labels = {number: name if cell in YESES else NONE for number, cell in column.items()}
    return [_Family(name, "yes/no", labels)]
