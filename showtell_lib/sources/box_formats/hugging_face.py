"""Hugging Face's metadata: a record for each photo, with a list of boxes and a list of classes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, named, parsing, stated_size
from showtell_lib.sources.box_formats.pairing import photos_named
from showtell_lib.sources.box_formats.splits import training_set
from showtell_lib.sources.boxes.geometry import corners, floats
from showtell_lib.sources.boxes.placing import LARGEST_FRACTION, unclear_boxes
from showtell_lib.sources.options import BoxFormat
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.special_values import number

_NEEDS = "A record needs a file_name, and for each object a box of four numbers and a category."
_BOX = re.compile(r"b?box(e?s)?")
_CLASS = re.compile(r"(categor(y|ies)|labels?|class(es)?|names?)(_(names?|ids?|labels?))?")
_MOST_SLIPS = 1 / 20
"""The share of boxes that may end before they begin in a file of corners."""

Objects = list[tuple[Sequence[Any], Any, bool]]
"""Each one's four numbers, its class, and whether it is a crowd."""


def is_hugging_face(record: Any) -> bool:
    return isinstance(record, Mapping) and bool(_columns(record))


def read_hugging_face(file: Path, records: Sequence[Any], reading: Reading) -> Iterator[Drawing]:
    with parsing(file, "Hugging Face metadata", _NEEDS):
        names = [_image(record) for record in records]
        objects = list(map(_objects, records))
        boxes = [floats(*box) for own in objects for box, _, _ in own or ()]
        fractions = all(n < LARGEST_FRACTION for box in boxes for n in box)
        form = _form(boxes, fractions, reading)
        if all(number(str(word)) is not None for own in objects for _, word, _ in own or ()):
            reading.warn("its categories are numbers, and so are the words. `rename` names them.")
        splits = {at: str(record.get("split") or "train") for at, record in enumerate(records)}
        taught = [(names[at], records[at], objects[at]) for at in training_set(splits, reading)]
        photos = photos_named(file, [name for name, _, _ in taught], reading)
        for name, record, own in taught:
            shapes = [
                Shape(corners(box, form), {} if crowd else named(word), name)
                for box, word, crowd in own or ()
            ]
            size = stated_size(record.get("width"), record.get("height"))
            yield Drawing(photos[name], name, None if own is None else shapes, size, fractions)


def _image(record: Mapping[str, Any]) -> str:
    names = [text for text in record.values() if isinstance(text, str) and names_image(text)]
    return str(record["file_name"] if "file_name" in record or not names else names[0])


def _columns(record: Mapping[str, Any]) -> dict[str, Any] | None:
    """Its objects' fields as lists, with `bbox` and `category` so named, if it has those."""
    fields = record.get("objects", record.get("annotations", record))
    if isinstance(fields, list) and all(isinstance(one, Mapping) for one in fields):
        fields = {key: [one.get(key) for one in fields] for key in (fields[0] if fields else ())}
    if not isinstance(fields, Mapping):
        return None
    lists = {k.removeprefix("objects."): v for k, v in fields.items() if isinstance(v, list)}
    boxes = [items for key, items in lists.items() if _BOX.fullmatch(key)]
    classes = [items for key, items in lists.items() if _CLASS.fullmatch(key)]
    if not (boxes and classes and all(isinstance(box, list) for box in boxes[0])):
        return None
    words = min(classes, key=lambda items: not all(isinstance(item, str) for item in items))
    return lists | {"bbox": boxes[0], "category": words}


def _objects(record: Mapping[str, Any]) -> Objects | None:
    if (columns := _columns(record)) is None:
        if (said := record.get("objects", record.get("annotations"))) and any(
            said.values() if isinstance(said, Mapping) else said
        ):
            raise ValueError(f"the objects of {_image(record)} lack boxes or categories")
        return [] if said == [] else None
    crowds = columns.get("iscrowd") or columns.get("is_crowd") or [0] * len(columns["bbox"])
    return list(zip(columns["bbox"], columns["category"], map(bool, crowds), strict=True))


def _form(boxes: Sequence[Sequence[float]], fractions: bool, reading: Reading) -> BoxFormat:
    """Its manual has COCO's corner and size, but many data sets have two corners."""
    backwards = sum(x0 > x1 or y0 > y1 for x0, y0, x1, y1 in boxes)
    may_be_corners = backwards <= _MOST_SLIPS * len(boxes)
    wish = reading.options.boxes
    if wish == "xyxy" and not may_be_corners:
        raise reading.error(0, "some boxes end before they begin, so they are not two corners.")
    if wish and wish != "none":
        return wish
    if may_be_corners or fractions:
        raise unclear_boxes("'bbox'", reading)
    reading.notes.append("Read the boxes as a top left corner, width and height (see --boxes).")
    return "xywh"
