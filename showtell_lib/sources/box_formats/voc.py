"""Pascal VOC: an XML file for each photo. A box is its first and last pixels, counted from 1."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from more_itertools import map_reduce

from showtell_lib.sources.box_formats.drawings import (
    Drawing,
    Shape,
    Words,
    named,
    parsing,
    stated_size,
)
from showtell_lib.sources.box_formats.files import read_xml, text_of
from showtell_lib.sources.box_formats.pairing import photos_paired, unpaired
from showtell_lib.sources.boxes.geometry import around, corners, floats, ordered, turned
from showtell_lib.sources.labels import Box, listed
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.special_values import SPLITS, TRAINING, YESES

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_NEEDS = f"An object needs a <bndbox> with numbers for {', '.join(_EDGES)}."


def read_voc(files: Sequence[Path], reading: Reading) -> Iterator[Drawing]:
    wanted = _in_image_set(files, reading)
    roots = {file: read_xml(file, reading) for file in wanted}
    written = {file: root.findtext("filename", "").strip() for file, root in roots.items()}
    photos = photos_paired(written, reading)
    edges = (edge for root in roots.values() for edge in root.iterfind("object/bndbox/*"))
    if from_zero := any(re.match(r"\s*(-|0+([.,]\d*)?\s*$)", edge.text or "") for edge in edges):
        reading.notes.append("A box starts at 0, so these files count pixels from 0, not from 1.")
    for file, root in roots.items():
        with parsing(file, "Pascal VOC", _NEEDS):
            shapes = [
                Shape(_box(one, 0 if from_zero else 1), _words(one), file.name)
                for one in root.findall("object")
                if not _says(one, "deleted")
            ]
            size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
        yield Drawing(photos[file], file.name, shapes, size)
    if reading.path.is_dir() and len(wanted) == len(files):
        yield from (Drawing(photo, "", None) for photo in unpaired(photos.values()))


def image_set_home(path: Path) -> Path | None:
    """The data set's folder, if `path` is one of the lists in its ImageSets."""
    folders = [*path.parents[:2], *path.absolute().parents[:2]] * (path.suffix.lower() == ".txt")
    return next((one.parent for one in folders if one.name.lower() == "imagesets"), None)


def _says(element: Element, flag: str) -> bool:
    return element.findtext(flag, "").strip().lower() in YESES


def _words(element: Element) -> Words:
    return {} if _says(element, "difficult") else named(element.findtext("name", ""))


def _box(element: Element, first_pixel: int) -> Box:
    """Besides VOC's own, roLabelImg's turned boxes and the outlines of LabelMe's XML."""
    if (rotated := element.find("robndbox")) is not None:
        *numbers, angle = floats(
            *(rotated.findtext(n, "") for n in ("cx", "cy", "w", "h", "angle"))
        )
        return turned(corners(numbers, "cxcywh"), math.degrees(angle))
    if element.find("bndbox") is None and (points := element.findall("polygon/pt")):
        return around((point.findtext("x", ""), point.findtext("y", "")) for point in points)
    x0, y0, x1, y1 = box = corners([element.findtext(f"bndbox/{e}", "") for e in _EDGES], "xyxy")
    if max(x0 - x1, y0 - y1) > first_pixel:
        x0, y0, x1, y1 = ordered(box)
    rotation = element.findtext("attributes/attribute[name='rotation']/value")
    return turned((x0 - first_pixel, y0 - first_pixel, x1, y1), rotation)


def _in_image_set(files: Sequence[Path], reading: Reading) -> list[Path]:
    """Those in the list that the user named, or else in their data set's training set."""
    if reading.path.suffix.lower() == ".xml":
        return list(files)
    kept = []
    for folder, own in map_reduce(files, _annotations_folder).items():
        paths = [reading.path] if reading.path.is_file() else _split_lists(folder)
        lists = {path: found for path in paths if (found := _listed(path, own, folder, reading))}
        training = [p for p in paths if p == reading.path or p.stem.lower() in TRAINING]
        if chosen := next((p for p in training if p in lists or p == reading.path), None):
            found = lists.get(chosen, [])
            reading.notes.append(f"Read the {len(found):,} of {len(own):,} files in {chosen}.")
            kept += found
            continue
        aside = set[Path]().union(*lists.values())
        if 0 < len(aside) < len(own):
            reading.notes.append(f"Left out the {len(aside):,} files in {listed(lists)}.")
            own = [file for file in own if file not in aside]
        kept += own
    return kept


def _annotations_folder(file: Path) -> Path:
    parents = file.absolute().parents
    return next((one for one in parents if one.name.lower() == "annotations"), parents[0])


def _split_lists(annotations: Path) -> list[Path]:
    """In order of name, so that train.txt comes before trainval.txt."""
    patterns = ("[Ii]mage[Ss]ets/[Mm]ain/*.txt", "[Ii]mage[Ss]ets/*.txt")
    paths = (path for pattern in patterns for path in sorted(annotations.parent.glob(pattern)))
    return [path for path in paths if path.stem.lower() in SPLITS]


def _listed(path: Path, files: Sequence[Path], folder: Path, reading: Reading) -> list[Path]:
    """The files that a list names, each by its path in `folder` or by its photo."""
    ids = set()
    for line in text_of(path, reading).replace("\\", "/").splitlines():
        if not re.search(r"\s-1\s*$", line):  # A class's list has 1, 0 or -1 after each name.
            names = {line.strip(), re.sub(r"\s+[01]$", "", line.strip())}
            ids |= {Path(name).stem if names_image(name) else name for name in names}
    within = {f: f.absolute().relative_to(folder).with_suffix("").as_posix() for f in files}
    ids -= (exact := ids & set(within.values()))
    return [file for file in files if within[file] in exact or file.stem in ids]
