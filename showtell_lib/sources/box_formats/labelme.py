"""LabelMe's JSON: a file for each photo, whose shapes are points in pixels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, named, parsing, stated_size
from showtell_lib.sources.box_formats.files import read_records
from showtell_lib.sources.box_formats.pairing import photos_paired, unpaired
from showtell_lib.sources.boxes.geometry import around, ellipse, floats
from showtell_lib.sources.labels import Box
from showtell_lib.sources.reading import Reading

_NEEDS = "A shape needs a label, and points of two numbers each."
_NO_WORD = ("__ignore__", "_background_")


def is_labelme(record: Any) -> bool:
    return isinstance(record, Mapping) and record.keys() >= {"shapes", "imagePath"}


def read_labelme(files: Sequence[Path], reading: Reading) -> Iterator[Drawing]:
    written, said = {}, {}
    for file in files:
        with parsing(file, "LabelMe", _NEEDS):
            (content,) = read_records(file, reading)
            size = stated_size(content.get("imageWidth"), content.get("imageHeight"))
            written[file] = str(content["imagePath"] or "")
            said[file] = list(_shapes(content["shapes"], file.name)), size
    photos = photos_paired(written, reading)
    yield from (Drawing(photos[file], file.name, *said[file]) for file in files)
    if reading.path.is_dir():
        yield from (Drawing(photo, "", None) for photo in unpaired(photos.values()))


def _shapes(shapes: Sequence[Any], place: str) -> Iterator[Shape]:
    """Shapes with one label and one group are the parts of one object."""

    def instance(shape: Any) -> object:
        return id(shape) if shape.get("group_id") is None else (shape["label"], shape["group_id"])

    for parts in map_reduce(shapes, instance).values():
        points = [point for box in map(_box, parts) if box for point in (box[:2], box[2:])]
        vague = parts[0]["label"] in _NO_WORD or parts[0].get("difficult")
        yield Shape(
            around(points) if points else None, {} if vague else named(parts[0]["label"]), place
        )


def _box(shape: Mapping[str, Any]) -> Box | None:
    if shape.get("shape_type") in ("point", "points", "line", "linestrip"):
        return None
    if shape.get("shape_type") == "circle":
        centre, rim = (floats(*point) for point in shape["points"])
        return ellipse([*centre, *[math.dist(centre, rim)] * 2])
    return around(shape["points"])
