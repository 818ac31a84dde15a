"""CVAT's own XML, of images or of a video's frames. Shapes are in pixels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from showtell_lib.sources.box_formats.drawings import Drawing, Shape, named, parsing, stated_size
from showtell_lib.sources.box_formats.files import read_xml
from showtell_lib.sources.box_formats.pairing import photos_named
from showtell_lib.sources.box_formats.splits import training_set
from showtell_lib.sources.boxes.geometry import around, corners, ellipse, turned
from showtell_lib.sources.labels import Box, listed
from showtell_lib.sources.reading import Reading

_NEEDS = "An <image> needs a name, and a <box> a label and numbers for xtl, ytl, xbr and ybr."


def read_cvat(file: Path, reading: Reading) -> Iterator[Drawing]:
    root = read_xml(file, reading)
    if attributes := {one.get("name") for one in root.iterfind("*/*/attribute[@name]")}:
        reading.notes.append(f"The attributes {listed(sorted(map(str, attributes)))} are not read.")
    with parsing(file, "CVAT XML", _NEEDS):
        subsets = {one: one.get("subset", "") for one in root if one.tag in ("image", "track")}
        taught = training_set(subsets, reading)
        names = {
            one: _in_subset(one.attrib["name"], one, file) for one in taught if one.tag == "image"
        }
        frames = _frames([one for one in taught if one.tag == "track"], file)
        photos = photos_named(file, [*names.values(), *frames], reading)
        for image, name in names.items():
            shapes = [_shape(one, one.attrib["label"], name) for one in image if one.tag != "tag"]
            size = stated_size(image.get("width"), image.get("height"))
            # Every frame is listed, whether or not anyone has looked at it.
            yield Drawing(photos[name], name, shapes or None, size)
        yield from (Drawing(photos[name], name, shapes) for name, shapes in frames.items())


def _in_subset(name: str, element: Element, file: Path) -> str:
    """A project keeps each subset's photos in a folder of its own."""
    subset = element.get("subset")
    return f"{subset}/{name}" if subset and (file.parent / "images" / subset).is_dir() else name


def _frames(tracks: list[Element], file: Path) -> dict[str, list[Shape]]:
    """The tracks' shapes, by the name that CVAT gives a frame's picture."""
    frames = defaultdict(list)
    for track in tracks:
        for one in track:
            if one.get("outside") != "1":
                name = _in_subset(f"frame_{int(one.attrib['frame']):06}", track, file)
                frames[name].append(_shape(one, track.attrib["label"], name))
    return frames


def _shape(element: Element, label: str, place: str) -> Shape:
    return Shape(_box(element), named(label), place)


def _box(element: Element) -> Box | None:
    def values(names: str) -> list[str]:
        return [element.attrib[name] for name in names.split()]

    match element.tag:
        case "box":
            return turned(corners(values("xtl ytl xbr ybr"), "xyxy"), element.get("rotation"))
        case "ellipse":
            return ellipse(values("cx cy rx ry"), element.get("rotation"))
        case "polygon":
            return around(point.split(",") for point in element.attrib["points"].split(";"))
        case "mask":
            return corners(values("left top width height"), "xywh")
    return None
