"""The columns of a sheet that give each row a box."""

import re
from collections.abc import Mapping

import attrs

from core.errors import UsageError
from showtell_lib.sources.boxes.geometry import corners, ordered
from showtell_lib.sources.boxes.placing import (
    LARGEST_FRACTION,
    MEANINGS,
    Annotation,
    unclear_boxes,
)
from showtell_lib.sources.labels import NONE, Box, Photo, listed
from showtell_lib.sources.options import BoxFormat
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Column
from showtell_lib.sources.special_values import YESES, answers, number

_STARTS = ("x0 y0", "x1 y1", "xmin ymin", "minx miny", "left top", "xtl ytl", "x y")
_ENDS = ("x1 y1", "x2 y2", "xmax ymax", "maxx maxy", "right bottom", "xbr ybr")
_CENTRES = ("cx cy", "xc yc", "xcenter ycenter", "centerx centery")
_SIZES = ("w h", "width height")
_HEADERS: dict[str, BoxFormat] = {
    **{f"{start} {end}": "xyxy" for start, end in zip(_STARTS, _ENDS, strict=False)},
    **{f"{centre} {size}": "cxcywh" for centre in _CENTRES for size in _SIZES},
    **{f"{start} {size}": "xywh" for start in _STARTS for size in _SIZES},
}
_BOX = re.compile(r"(objects?)?(b?box|bounding ?box|bndbox|bb|roi|rect)(e?s)?")
_NOT_TAUGHT = ("iscrowd", "crowd", "isgroupof", "difficult", "ignore")
_ABOUT_BOXES = re.compile(
    "|".join(_NOT_TAUGHT)
    + r"|(is)?(truncated|occluded)|area|depth|partlyboxed|noobject"
    + r"|isdepiction|isinside|xclick\d[xy]"
)
_HOW_DRAWN = {"xclick", "activemil", "freeform", "manual", "auto", "semi-auto", "file"}
_CLASS = re.compile(r"(label|class|category)(name|id)?")


@attrs.frozen
class BoxColumns:
    boxes: Mapping[int, Box]
    """By row, as written."""
    sizes: Mapping[int, tuple[float, float]]
    not_taught: set[int]
    partial: set[int]
    rejected: set[int]
    fractions: bool

    def annotation(self, row: int, photo: Photo) -> Annotation:
        box = self.boxes.get(row)
        is_empty = box is None and set(photo.labels.values()) <= {NONE}
        labels = {} if is_empty or row in self.not_taught else photo.labels
        photo = attrs.evolve(photo, labels=labels, box=box)
        photo = attrs.evolve(photo, partial=row in self.partial, rejected=row in self.rejected)
        return Annotation(photo, self.sizes.get(row), self.fractions)


def take_boxes(columns: dict[str, Column], reading: Reading) -> BoxColumns | None:
    """The rows' boxes, if they have any. The columns that tell of them are taken out."""
    free = [c for c in columns.values() if c.kind is None and c.name not in reading.known]
    keys = {re.sub(r"[\W_]|\bpx\b", "", c.name).replace("centre", "center"): c for c in free}
    wish = reading.options.boxes
    used, form = _box_columns(keys)
    if not used and wish not in (None, "none"):
        raise UsageError(f"{reading.path} has no columns of boxes. Name them x0, y0, x1 and y1.")
    for column in used:
        del columns[column.name]
    if not used or wish == "none":
        return None
    names = listed(column.name for column in used)
    if keys.keys() & {"x3", "y3"}:
        raise reading.error(0, f"{names} begin an outline. Give each object a box of two corners.")
    numbers = _numbers(used, reading)
    fractions = all(n < LARGEST_FRACTION for four in numbers.values() for n in four)
    if not (form := wish or (None if fractions and used[0].name.endswith("x") else form)):
        raise unclear_boxes(names, reading)
    boxes = {row: corners(four, form) for row, four in numbers.items()}
    if wish and (row := next((n for n, box in boxes.items() if box != ordered(box)), 0)):
        raise reading.error(row, f"its box would end before it begins. Check --boxes {wish}.")
    unit = "fractions of the photo" if fractions else "pixels"
    reading.notes.append(f"Read {names} as {MEANINGS[form]}, in {unit} (see --boxes).")

    keys = {key: column for key, column in keys.items() if column.name in columns}
    across, down = (
        next((columns.pop(c.name).cells for key, c in keys.items() if re.fullmatch(side, key)), {})
        for side in ("(image|img)?w(idth)?", "(image|img)?h(eight)?")
    )
    sizes = {
        n: (float(number(across[n]) or 0), float(number(down.get(n, "")) or 0)) for n in across
    }
    for column in filter(None, map(keys.get, ("rotation", "angle", "theta"))):
        if (angles := set(map(number, column.values))) == {0}:
            del columns[column.name]
        elif None not in angles:
            raise reading.error(
                0,
                f"{column.name!r} may turn the boxes. Give the upright box around each, and "
                f"--ignore {column.name}. If it holds words, give --choice {column.name}.",
            )
    about = {
        key: columns.pop(column.name).cells
        for key, column in keys.items()
        if _ABOUT_BOXES.fullmatch(key)
        or (key == "source" and ("labelname" in keys or column.values <= _HOW_DRAWN))
    }
    if about:
        reading.notes.append(f"The columns {listed(about)} are about boxes, and are not words.")
    classes = [column for key, column in keys.items() if _CLASS.fullmatch(key)]
    if len(classes) == 1 and all(number(cell) is not None for cell in classes[0].values):
        columns[classes[0].name] = attrs.evolve(classes[0], kind="choice")  # 0 is not "no".

    def marked(*names: str) -> set[int]:
        cells = (item for name in names for item in about.get(name, {}).items())
        return {row for row, cell in cells if cell in YESES or number(cell) == 1}

    return BoxColumns(
        boxes,
        {row: size for row, size in sizes.items() if min(size) > 0},
        marked(*_NOT_TAUGHT),
        marked("partlyboxed"),
        marked("noobject"),
        fractions,
    )


def _box_columns(keys: Mapping[str, Column]) -> tuple[list[Column], BoxFormat | None]:
    """Four columns and what their names say, or one column of four numbers."""
    prefixed = {k[match.end() :]: c for k, c in keys.items() if (match := _BOX.match(k))}
    named = {**keys, **prefixed}
    for header, form in _HEADERS.items():
        four = [named[name] for name in header.split() if name in named]
        cells = {cell for column in four for cell in column.values}
        # Columns named left, top, right and bottom may as well hold words, or yes and no.
        numeric = sum(bool(re.fullmatch(r"[-+\d.,e]+", cell)) for cell in cells) > len(cells) / 2
        if len(four) == 4 and numeric and answers(cells) is None:
            return four, form
    listed_in = named.get("")
    is_list = listed_in and any(len(re.findall(r"[\d.]+", c)) >= 4 for c in listed_in.values)
    return [listed_in] if listed_in and is_list else [], None


def _numbers(used: list[Column], reading: Reading) -> dict[int, list[float]]:
    numbers = {}
    for row in sorted({row for column in used for row in column.cells}):
        cells = [column.cells.get(row, "") for column in used]
        if len(used) == 1 and not (cells := re.findall(r"[^\s,;()\[\]]+", cells[0])):
            continue
        try:
            x, y, a, b = (float(cell.replace(",", ".")) for cell in cells)
        except ValueError:
            message = f"a box is four numbers, and not {listed(cells)}. Give each object a row."
            raise reading.error(row, message) from None
        numbers[row] = [x, y, a, b]
    return numbers
