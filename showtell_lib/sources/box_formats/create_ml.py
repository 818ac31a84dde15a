"""Create ML's JSON: a box is its centre, width and height, in pixels or fractions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, named, parsing
from showtell_lib.sources.box_formats.pairing import photos_named
from showtell_lib.sources.boxes.geometry import corners
from showtell_lib.sources.boxes.placing import LARGEST_FRACTION
from showtell_lib.sources.reading import Reading

_NEEDS = "A record needs an image, and an annotation a label and x, y, width and height."
_IMAGE = ("image", "imagefilename", "imageurl", "filename", "path")


def is_create_ml(record: Any) -> bool:
    match record:
        case {"annotations": [{"coordinates": {}}, *_]} | {"annotation": [{"coordinates": {}}, *_]}:
            return True
        case {"image": str(), "verified": bool(), "annotations": []}:  # labelImg's, with no object.
            return True
    return False


def read_create_ml(file: Path, records: Sequence[Any], reading: Reading) -> Iterator[Drawing]:
    with parsing(file, "Create ML", _NEEDS):
        lowered = [{key.lower(): value for key, value in record.items()} for record in records]
        names = [next(filter(None, map(record.get, _IMAGE)), "") for record in lowered]
        photos = photos_named(file, names, reading)
        drawn = []
        for name, record in zip(names, lowered, strict=True):
            objects = record.get("annotations", record.get("annotation"))
            shapes = None if objects is None else [_shape(one, name) for one in objects]
            drawn.append((name, shapes))
        numbers = (n for _, shapes in drawn for shape in shapes or () for n in shape.box or ())
        fractions = not any(n >= LARGEST_FRACTION for n in numbers)
        for name, shapes in drawn:
            yield Drawing(photos[name], name, shapes, fractions=fractions)


def _shape(annotation: Mapping[str, Any], place: str) -> Shape:
    numbers = [annotation["coordinates"][key] for key in ("x", "y", "width", "height")]
    return Shape(corners(numbers, "cxcywh"), named(annotation["label"]), place)
