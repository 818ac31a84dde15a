"""YOLO, of Darknet and Ultralytics: a text file for each photo, and others about the set."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from core.errors import ShowtellError
from showtell_lib.sources.box_formats.drawings import Drawing, Shape, named
from showtell_lib.sources.box_formats.files import text_of
from showtell_lib.sources.box_formats.pairing import (
    LABEL_FOLDER,
    PHOTO_FOLDER,
    Found,
    fitting,
    one_of,
    photo_folders,
    unpaired,
)
from showtell_lib.sources.box_formats.splits import training_set
from showtell_lib.sources.box_formats.yolo_lines import LINE, Line, boxes_of
from showtell_lib.sources.labels import listed
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.walking import files_under, names_image, visible
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.text import begins_with, first_letters

_YAML = (".yaml", ".yml")
_NAMES = re.compile(r"(classes|labels|_darknet)\.(txt|labels)|.*\.names", re.IGNORECASE)

Pairs = list[tuple[Found, Path | None]]
"""Photos, each with its text file if it has one."""


def is_labels(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and begins_with(LINE, file)


def is_yolo(path: Path) -> bool:
    """Whether `path` describes or lists a set, or is a folder of photos that one labels."""
    if path.is_dir():
        described = any(_has_key(e, b"names") and _has_key(e, b"train") for e in visible(path))
        labels = _mirrored(path)
        return described or (labels != path and any(map(is_labels, files_under(labels))))
    if path.suffix.lower() == ".txt":
        lines = first_letters(path).strip().splitlines()[:20]
        beside = (_NAMES.fullmatch(e.name) or _has_key(e, b"names") for e in visible(path.parent))
        return bool(lines) and all(names_image(line.strip()) for line in lines) and any(beside)
    return path.suffix.lower() in _YAML or _has_key(path, b"names")


def _has_key(file: Path, key: bytes) -> bool:
    described = file.suffix.lower() in (*_YAML, ".data")
    return described and begins_with(rb"(?si)(.*\n|\W*)%b *[:=]" % key, file)


def read_yolo(reading: Reading) -> Iterator[Drawing]:
    path = reading.path
    is_description = path.is_file() and path.suffix.lower() != ".txt"
    folder = path if path.is_dir() else path.parent
    described = path if is_description else _description(folder, reading)
    settings = _settings(described, reading) if described else {}
    names = _names(settings, described, reading)
    if path.is_file() and not is_description:
        pairs = _in_list(path, reading)
    elif described and "train" in settings and (is_description or path.samefile(described.parent)):
        pairs = _described_set(settings, described, reading)
    else:
        pairs = _in_folder(folder, reading)
    lines = {text: list(_lines(text, reading)) for _, text in pairs if text}
    every = [line for own in lines.values() for line in own]
    boxes = boxes_of(every, keypoints="kpt_shape" in settings)
    shapes = {}
    for line, box in zip(every, boxes, strict=True):
        if names and line.kind not in names:
            raise ShowtellError(f"{line.where}: {described} names no class {line.kind}. Add it.")
        place = Path(line.where).name
        shapes[line.where] = Shape(box, named(names.get(line.kind, line.kind)), place)
    for photo, text in pairs:
        own = [shapes[line.where] for line in lines[text]] if text else None
        yield Drawing(photo, text.name if text else "", own, fractions=True)


def _lines(text: Path, reading: Reading) -> Iterator[Line]:
    for at, line in enumerate(text_of(text, reading).splitlines(), 1):
        if line.strip():
            yield Line.parse(line, f"{text}, line {at}")


def _settings(path: Path, reading: Reading) -> dict[str, Any]:
    text = text_of(path, reading)
    if path.suffix.lower() == ".data":
        settings = dict(re.findall(r"(?m)^\s*(\w+) *= *(.*?)\s*$", text))
        names = _existing(settings.get("names", ""), "names", path)
        return settings | _settings(names, reading)
    if path.suffix.lower() not in _YAML:
        return {"names": text.rstrip().splitlines()}
    import yaml

    try:  # This loader leaves classes such as `no` and `007` as they are written.
        content = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ShowtellError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return {key.lower(): content[key] for key in content} if isinstance(content, Mapping) else {}


def _names(settings: Mapping[str, Any], described: Path | None, reading: Reading) -> dict[str, str]:
    names = settings.get("names") or {}
    names = {str(n): name for n, name in enumerate(names)} if isinstance(names, list) else names
    if not isinstance(names, dict) or not all(isinstance(n, str) for n in names.values()):
        raise ShowtellError(f"{described}: write the classes as a list, as in names: [cat, dog].")
    if names:
        reading.notes.append(f"The classes' names are in {described}.")
    else:
        reading.warn("no data.yaml or classes.txt names the classes, so the words are numbers.")
    return names


def _description(path: Path, reading: Reading) -> Path | None:
    """The nearest file that names the classes."""
    below = (files_under(folder) for folder in (path, _mirrored(path)))
    above = (folder.glob("[!.]*") for folder in path.resolve().parents[:2])
    for entries in (visible(path), *below, *above):
        files = [entry for entry in entries if entry.is_file()]
        found = [file for file in files if _has_key(file, b"names")]
        found = found or [file for file in files if _NAMES.fullmatch(file.name)]
        if any(_settings(other, reading) != _settings(found[0], reading) for other in found[1:]):
            raise ShowtellError(f"{listed(found)} each describe the set. Name or keep only one.")
        if found:
            return found[0]
    return None


def _mirrored(photos: Path) -> Path:
    """The folder that holds the text files of a folder of photos."""
    parts = Path(os.path.abspath(photos)).parts  # noqa: PTH100
    mirrors = (
        Path(*parts[:at], name, *parts[at + 1 :])
        for at in reversed(range(len(parts)))
        if PHOTO_FOLDER.fullmatch(parts[at])
        for name in ("labels", "Labels")
    )
    return next((folder for folder in mirrors if folder.is_dir()), photos)


def _texts(files: Iterable[Path]) -> list[Path]:
    return [f for f in files if f.suffix.lower() == ".txt" and not _NAMES.fullmatch(f.name)]


def _in_folder(folder: Path, reading: Reading) -> Pairs:
    """Given the folder of the photos, of the text files, or of both."""
    if not any(map(is_labels, files_under(folder))):
        folder = _mirrored(folder)
    groups = map_reduce(_texts(files_under(folder)), lambda text: text.parent)
    places = {place: str(place.relative_to(folder)) for place in groups}
    pairs: Pairs = []
    for place in training_set(places, reading):
        pairs += _paired(groups[place], photo_folders(place, reading))
    return pairs + [(photo, None) for photo in unpaired(photo for photo, _ in pairs)]


def _paired(texts: Sequence[Path], folders: Iterable[list[Path]]) -> Pairs:
    """A text file that has no photo, and does not look like labels, is some other document."""
    fits = fitting(dict.fromkeys(texts, ""), folders)
    return [(one_of(t, fits.get(t, [])), t) for t in texts if t in fits or is_labels(t)]


def _in_list(file: Path, reading: Reading) -> Pairs:
    lines = filter(None, map(str.strip, text_of(file, reading).splitlines()))
    photos = Locator(file.parent, reading).locate(lines).values()
    texts: dict[Found, Path | None] = {}
    for folder in {photo.parent for photo in photos if isinstance(photo, Path)}:
        beside = visible(folder) + visible(folder.absolute().parent)
        others = [e for e in beside if LABEL_FOLDER.fullmatch(e.name) and e.is_dir()]
        for labels in reversed([_mirrored(folder), folder, *others]):
            texts |= _paired(_texts(visible(labels)), [[folder]])
    return [(photo, texts.get(photo)) for photo in photos]


def _described_set(settings: Mapping[str, Any], described: Path, reading: Reading) -> Pairs:
    train, pairs = settings["train"], Pairs()
    for entry in map(str, train if isinstance(train, list) else [train]):
        place = _existing(entry, "train", described, str(settings.get("path", "")))
        reading.notes.append(f"Read the training set, {place}.")
        pairs += _in_folder(place, reading) if place.is_dir() else _in_list(place, reading)
    return pairs


def _existing(entry: str, key: str, described: Path, root: str = "") -> Path:
    """`root` is often of another computer, and Roboflow writes ../train for ./train."""
    home, parts = described.parent, Path(entry.replace("\\", "/")).parts
    endings = (home.joinpath(*parts[at:]) for at in range(len(parts)) if parts[at] != "..")
    places = (home / root / entry, *endings) if entry else ()
    if (place := next(filter(os.path.exists, places), None)) is None:
        raise ShowtellError(f"{described}: there is no {entry!r}. Mend the path after {key}.")
    return place
