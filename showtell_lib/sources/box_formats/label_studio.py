"""Label Studio's JSON, JSON-MIN and CSV. Shapes are in percent of the photo."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, parsing, stated_size
from showtell_lib.sources.box_formats.pairing import photos_named
from showtell_lib.sources.boxes.geometry import around, corners, ellipse, floats, turned
from showtell_lib.sources.boxes.placing import Size
from showtell_lib.sources.labels import Box
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading

Regions = list[tuple[str, Mapping[str, Any]]]
"""Each with the name of the control that labelled it."""
Opinion = tuple[Mapping[str, Any], Regions]
"""An annotation, and its regions."""

_NEEDS = "A task needs one image, and a rectangle numbers for x, y, width and height."


def is_label_studio(record: Any) -> bool:
    try:
        return any(regions for _, regions in _opinions(record))
    except (LookupError, TypeError, AttributeError):
        return False


def read_label_studio(file: Path, records: Sequence[Any], reading: Reading) -> Iterator[Drawing]:
    with parsing(file, "Label Studio", _NEEDS):
        opinions: dict[str, list[Opinion]] = {}
        for task in records:
            opinions.setdefault(_image(task), []).extend(_opinions(task))
        if several := sum(len(own) > 1 for own in opinions.values()):
            reading.warn(
                f"{several:,} photos were labelled more than once. The ground truth is read, or "
                "else the newest."
            )
        for name, photo in photos_named(file, opinions, reading).items():
            if not opinions[name]:
                yield Drawing(photo, name, None)
                continue
            regions = sorted(opinions[name], key=_trust)[-1][1]
            sizes = (
                stated_size(r.get("original_width"), r.get("original_height")) for _, r in regions
            )
            size = next(filter(None, sizes), None)
            yield Drawing(photo, name, _shapes(regions, size, name), size, fractions=True)


def _image(task: Mapping[str, Any]) -> str:
    data = task["task"] if isinstance(task.get("task"), Mapping) else task
    data = data["data"] if isinstance(data.get("data"), Mapping) else data
    names = {text for text in data.values() if isinstance(text, str) and names_image(text)}
    if isinstance(data.get("image"), str):
        return str(data["image"])
    (name,) = names
    return name


def _trust(opinion: Opinion) -> tuple[bool, str]:
    return bool(opinion[0].get("ground_truth")), str(opinion[0].get("updated_at") or "")


def _opinions(task: Mapping[str, Any]) -> list[Opinion]:
    """Those that were submitted."""
    if "task" in task and "result" in task:  # As it is written to a cloud storage.
        annotations = [task]
    elif isinstance(task.get("data"), Mapping):
        annotations = task.get("annotations") or task.get("completions") or []
    else:
        lists = ((name, cell) for name, cell in task.items() if isinstance(cell, list))
        regions = [(name, one) for name, cell in lists for one in cell if _is_region(one)]
        submitted = regions or task.get("annotation_id") or task.get("annotator")
        return [(task, regions)] if submitted and not _was_skipped(task) else []
    return [
        (one, [(str(r["from_name"]), r) for r in _flat(one["result"]) if _is_region(r)])
        for one in annotations
        if not _was_skipped(one)
    ]


def _flat(results: Sequence[Any]) -> list[Mapping[str, Any]]:
    return [{**result, **result["value"]} for result in results if "value" in result]


def _was_skipped(annotation: Mapping[str, Any]) -> bool:
    return bool(annotation.get("was_cancelled")) or annotation.get("skipped") is True


def _is_region(value: Any) -> bool:
    """Of any kind, since a photo whose regions went unnoticed would be taught as background."""
    if not isinstance(value, Mapping):
        return False
    is_drawn = bool(value.keys() & {"x", "points", "rle", "vertices", "imageDataURL"})
    if "original_width" in value:
        return is_drawn or any(key.endswith("labels") for key in value)
    return is_drawn and any(_lists_words(key) for key in value if key != "labels")


def _lists_words(key: str) -> bool:
    return key.endswith("labels") or key == "choices"


def _shapes(regions: Regions, size: Size | None, place: str) -> list[Shape]:
    """A region that several controls label is repeated for each."""
    shapes: dict[object, Shape] = {}
    for at, (control, region) in enumerate(regions):
        box = _box(region, size)
        said = [word for key in region if _lists_words(key) for word in region[key]]
        earlier = shapes[box].words if box in shapes else {}
        words = {control: [*map(str, said)]} if said else {}
        shapes[box or at] = Shape(box, {**earlier, **words}, place)
    return list(shapes.values())


def _box(region: Mapping[str, Any], size: Size | None) -> Box | None:
    """In fractions. A shape is turned in pixels, about its x and y."""
    if size is None and any(floats(region.get("rotation") or 0)):
        raise ValueError("a turned shape has no original_width")
    scale = (size or (100, 100)) * 2

    def pixels(*keys: str) -> list[float]:
        numbers = floats(*(region[key] for key in keys))
        return [n * side / 100 for n, side in zip(numbers, scale, strict=True)]

    if "points" in region and region.get("closed", True):
        box, scale = around(region["points"]), (100,) * 4
    elif "radiusX" in region:
        box = ellipse(pixels("x", "y", "radiusX", "radiusY"), region.get("rotation"))
    elif "height" in region and "keypointlabels" not in region:
        box = corners(pixels("x", "y", "width", "height"), "xywh")
        box = turned(box, region.get("rotation"), box[:2])
    else:
        return None
    x0, y0, x1, y1 = (n / side for n, side in zip(box, scale, strict=True))
    return x0, y0, x1, y1
