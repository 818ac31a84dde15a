"""Pascal VOC: an XML file for each photo. A box is its first and last pixels, counted from 1."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import attrs

from core.errors import ShowtellError, first_line
from showtell_lib.sources.boxes.placing import Annotation, labelled, one_family
from showtell_lib.sources.labels import Photo, Source
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.walking import visible
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.special_values import YESES
from showtell_lib.sources.text import begins_with, read_bytes

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_FOLDERS = ("annotations", "labels")


def voc_files(path: Path) -> list[Path]:
    """The XML files that `path` is or holds, if they are annotations."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".xml" else []
    entries = visible(path)
    inner = [e for e in entries if e.name.lower() in _FOLDERS and e.is_dir()]
    entries += (entry for folder in inner for entry in visible(folder))
    files = [entry for entry in entries if entry.suffix.lower() == ".xml" and entry.is_file()]
    return files if any(begins_with(rb"(?s).*<annotation[\s>]", file) for file in files) else []


def read_voc(files: Sequence[Path], family: str, reading: Reading) -> Source:
    roots = {file: _parsed(file) for file in files}
    folder = files[0].absolute().parent
    locator = Locator(folder.parent if folder.name.lower() in _FOLDERS else folder, reading)
    # Tools pair the files by name, so <filename> goes stale unnoticed when both are renamed.
    written = {file: (root.findtext("filename") or "").strip() for file, root in roots.items()}
    here = locator.found(name for file, name in written.items() if Path(name).stem == file.stem)
    names = {f: n if n in here and Path(n).stem == f.stem else f.stem for f, n in written.items()}
    here |= locator.found(set(names.values()) - here)
    names = {file: name if name in here else written[file] or name for file, name in names.items()}
    located = locator.locate(names.values())
    found = []
    for file, root in roots.items():
        found.append(Annotation(photo := Photo(located[names[file]], {}, file.name)))
        try:
            found += (_object(one, root, photo, family) for one in root.findall("object"))
        except ValueError as error:
            raise ShowtellError(
                f"{file}: an object needs a <bndbox> with numbers for {', '.join(_EDGES)} "
                f"({first_line(error)}). Mend it."
            ) from error
    boxes = [one.photo.box for one in found if one.photo.box]
    if all(min(box) >= 1 for box in boxes):
        found = [_from_zero(one) for one in found]
    else:
        reading.notes.append("A box starts at 0, so these files count pixels from 0, not from 1.")
    return one_family(found, family, "Pascal VOC", reading)


def _parsed(file: Path) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(read_bytes(file))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ShowtellError(f"{file} is not valid XML in UTF-8 ({error}). Mend it.") from error
    if root.tag != "annotation":
        raise ShowtellError(
            f"{file} is not Pascal VOC, which begins with <annotation>. Export the labels as VOC, "
            "COCO or YOLO, or move this file away."
        )
    return root


def _object(
    element: ElementTree.Element, root: ElementTree.Element, photo: Photo, family: str
) -> Annotation:
    x0, y0, x1, y1 = (float(element.findtext(f"bndbox/{edge}", "")) for edge in _EDGES)
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    labels = labelled(element.findtext("name", ""), family, photo.place)
    if element.findtext("difficult", "").strip().lower() in YESES:
        labels = {}
    photo = attrs.evolve(photo, labels=labels, box=(x0, y0, x1, y1))
    return Annotation(photo, (width, height) if width > 0 < height else None)


def _from_zero(one: Annotation) -> Annotation:
    if one.photo.box is None:
        return one
    x0, y0, x1, y1 = one.photo.box
    return attrs.evolve(one, photo=attrs.evolve(one.photo, box=(x0 - 1, y0 - 1, x1, y1)))
