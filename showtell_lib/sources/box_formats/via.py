"""The VGG Image Annotator's project, JSON and CSV, of versions 1 and 2. Shapes are in pixels."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, parsing
from showtell_lib.sources.box_formats.pairing import photos_named
from showtell_lib.sources.boxes.geometry import around, corners, ellipse, floats
from showtell_lib.sources.labels import Box, tidy
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Column
from showtell_lib.sources.sheets.ignored_columns import to_teach
from showtell_lib.sources.special_values import MISSING

Words = dict[str, list[str]]

_NEEDS = "An entry needs a filename, and a region its shape_attributes and region_attributes."


def is_via(record: Any) -> bool:
    if not isinstance(record, Mapping):
        return False
    if _is_entry(record):
        return any("shape_attributes" in one for one in _regions(record) if isinstance(one, dict))
    entries = (one for one in record.values() if isinstance(one, Mapping))
    has_entries = any(one.keys() >= {"filename", "regions"} for one in entries)
    return has_entries or bool(record.keys() & {"_via_img_metadata", "region_shape_attributes"})


def _is_entry(record: Mapping[str, Any]) -> bool:
    return "filename" in record and isinstance(record.get("regions"), list | dict)


def _regions(entry: Mapping[str, Any]) -> Any:
    regions = entry["regions"]
    return [*regions.values()] if isinstance(regions, dict) else regions


def read_via(file: Path, records: Sequence[Any], reading: Reading) -> Iterator[Drawing]:
    with parsing(file, "VIA", _NEEDS):
        shapes: dict[str, list[Shape]] = {}
        options = _numbered_options(records)
        for name, regions in _entries(records):
            shapes.setdefault(str(name), []).extend(
                Shape(_box(one["shape_attributes"]), _words(one, options), name)
                for one in regions
                if one["shape_attributes"]
            )
    taught = _families([shape for own in shapes.values() for shape in own], reading)
    for name, photo in photos_named(file, shapes, reading).items():
        own = [
            attrs.evolve(one, words={key: one.words[key] for key in one.words if key in taught})
            for one in shapes[name]
        ]
        # Every photo is listed, whether or not anyone has looked at it.
        yield Drawing(photo, name, own or None)


def _entries(records: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    for record in records:
        if "region_shape_attributes" in record:
            yield (
                record["filename"],
                [{**record, "shape_attributes": record["region_shape_attributes"]}],
            )
            continue
        by_id = record.get("_via_img_metadata", record)
        for entry in [record] if _is_entry(record) else by_id.values():
            yield entry["filename"], _regions(entry)


def _numbered_options(records: Sequence[Any]) -> dict[tuple[str, str], str]:
    """What a project shows for each attribute's options whose ids are mere numbers."""
    return {
        (name, key): shown
        for record in records
        for name, attribute in record.get("_via_attributes", {}).get("region", {}).items()
        for key, shown in attribute.get("options", {}).items()
        if key.isdigit() and shown and attribute.get("type") != "image"
    }


def _words(region: Mapping[str, Any], options: Mapping[tuple[str, str], str]) -> Words:
    """An attribute is a text, or ticked options."""
    words = {}
    for name, said in region.get("region_attributes", {}).items():
        ticks = said if isinstance(said, Mapping) else {str(said): said is not None}
        words[name] = [options.get((name, key), key) for key, ticked in ticks.items() if ticked]
    return {
        name: said for name, said in words.items() if said and tidy(said[0]) not in {"", *MISSING}
    }


def _families(shapes: Sequence[Shape], reading: Reading) -> set[str]:
    """Of several attributes, those that are not notes or ids, as a sheet's columns are chosen."""
    cells: dict[str, dict[int, str]] = defaultdict(dict)
    for at, shape in enumerate(shapes):
        for name, said in shape.words.items():
            cells[name][at] = tidy(" ".join(said if isinstance(said, list) else ()))
    if len(cells) < 2 or reading.options.columns or reading.options.ignore:
        return set(cells)
    kept = to_teach({tidy(name): Column(tidy(name), own) for name, own in cells.items()}, reading)
    return {name for name in cells if tidy(name) in kept}


def _box(shape: Mapping[str, Any]) -> Box | None:
    def values(names: str) -> list[Any]:
        return [shape[name] for name in names.split()]

    match shape["name"]:
        case "rect":
            return corners(values("x y width height"), "xywh")
        case "circle":
            return ellipse(values("cx cy r r"))
        case "ellipse":
            return ellipse(values("cx cy rx ry"), math.degrees(*floats(shape.get("theta", 0))))
        case "polygon":
            return around(zip(*values("all_points_x all_points_y"), strict=True))
    return None
