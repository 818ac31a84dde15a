"""YOLO: a text file for each photo. A line is a class, then a centre and size in fractions."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.boxes.placing import Annotation, corners, labelled, one_family
from showtell_lib.sources.labels import Box, Photo, Source, listed
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.walking import find_images, visible
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.special_values import SPLITS
from showtell_lib.sources.text import begins_with, read_bytes, read_text

_YAML = (".yaml", ".yml")
_NAMES = re.compile(r"(classes|labels|_darknet)\.(txt|labels)|.*\.names", re.IGNORECASE)
_LINE = rb"\W*\d+(\.0*)?([ \t]+[-+.\de]+){4}"


def is_yolo(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _YAML
    if any(_has_key(entry, b"names") and _has_key(entry, b"train") for entry in visible(path)):
        return True
    photos, labels = _folders(path)
    # Photos in folders named for words are those words, whatever lies beside them.
    texts = labels.rglob("*.txt") if photos != path else labels.glob("*.txt")
    return any(begins_with(_LINE, text) for text in texts)


def _has_key(file: Path, key: bytes) -> bool:
    return file.suffix.lower() in _YAML and begins_with(rb"(?s)(.*\n|\W*)%b *:" % key, file)


def read_yolo(family: str, reading: Reading) -> Source:
    path = reading.path
    described = _description(path) if path.is_dir() else path
    settings = _settings(described) if described else {}
    names = settings.get("names") or {}
    names = {str(n): name for n, name in enumerate(names)} if isinstance(names, list) else names
    if not isinstance(names, Mapping) or not all(isinstance(n, str) for n in names.values()):
        raise ShowtellError(f"{described}: write the classes as a list, as in names: [cat, dog].")
    reading.notes += [f"The classes' names are in {described}."] if names else []
    if not names:
        reading.warn("no data.yaml or classes.txt names the classes, so the words are numbers.")
    if described and "train" in settings and any(map(path.samefile, (described, described.parent))):
        pairs = dict(_training_set(settings, described, reading))
    else:
        photos, labels = _folders(path if path.is_dir() else path.parent)
        pairs = dict(_pairs(reading.options.images or photos, labels, reading))
    bare = [photo for photo, text in pairs.items() if not text.is_file()]
    if len(bare) > len(pairs) / 2:
        reading.warn(
            f"left out the {len(bare):,} photos that have no text file, as not yet labelled. An "
            "empty file says that a photo has no object."
        )
        pairs = {photo: text for photo, text in pairs.items() if text.is_file()}
    found = [Annotation(Photo(photo, {}, text.name)) for photo, text in pairs.items()]
    for photo, text in pairs.items():
        for at, line in enumerate(_text(text).splitlines() if text.is_file() else (), 1):
            if line.strip():
                where = f"{text}, line {at}"
                kind, box = _object(line, "kpt_shape" in settings, where)
                if names and kind not in names:
                    raise ShowtellError(f"{where}: {described} names no class {kind}. Add it.")
                said = labelled(names.get(kind, kind), family, f"{described}, class {kind}")
                place = f"{text.name}, line {at}"
                found.append(Annotation(Photo(photo, said, place, box), fractions=True))
    return one_family(found, family, "YOLO", reading)


def _object(line: str, has_keypoints: bool, where: str) -> tuple[str, Box]:
    """A box, perhaps with a confidence or keypoints after it, or the box around an outline."""
    try:
        kind, *numbers = map(float, line.split())
        if len(numbers) < 4 or not kind.is_integer() or kind < 0:
            raise ValueError
        if len(numbers) < 6 or has_keypoints:
            return str(int(kind)), corners(numbers[:4], "cxcywh")
        xs, ys = zip(*zip(numbers[::2], numbers[1::2], strict=True), strict=True)
    except ValueError:
        raise ShowtellError(
            f"{where}: {line.strip()!r:.60} is not a class's number, then a box's centre, width "
            "and height, or an outline. Mend that line."
        ) from None
    return str(int(kind)), (min(xs), min(ys), max(xs), max(ys))


def _text(path: Path) -> str:
    return read_text(read_bytes(path), path)[0]


def _settings(path: Path) -> Mapping[str, Any]:
    if path.suffix.lower() not in _YAML:
        return {"names": _text(path).rstrip().splitlines()}
    import yaml

    try:  # This loader leaves classes such as `no` and `007` as they are written.
        settings = yaml.load(_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ShowtellError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return settings if isinstance(settings, Mapping) else {}


def _description(path: Path) -> Path | None:
    """The nearest file that names the classes."""
    for folder in (path, _folders(path)[1], *path.resolve().parents[:2]):
        files = [entry for entry in visible(folder) if entry.is_file()] if folder.is_dir() else []
        found = [file for file in files if _has_key(file, b"names")]
        found = found or [file for file in files if _NAMES.fullmatch(file.name)]
        if any(_settings(other) != _settings(found[0]) for other in found[1:]):
            raise ShowtellError(f"{listed(found)} each describe the set. Name or keep only one.")
        if found:
            return found[0]
    return None


def _folders(path: Path) -> tuple[Path, Path]:
    """Where the photos are and where their text files are, given either or the folder of both."""
    if (path / "labels").is_dir() and (path / "images").is_dir():
        return path / "images", path / "labels"
    parts = path.absolute().parts
    for at in reversed(range(len(parts))):
        if parts[at] in ("images", "labels"):
            photos, labels = (Path(*parts[:at], n, *parts[at + 1 :]) for n in ("images", "labels"))
            if photos.is_dir() and labels.is_dir():
                return path if parts[at] == "images" else photos, labels
    return path, path / "labels" if (path / "labels").is_dir() else path


def _pairs(
    photos: Path, labels: Path, reading: Reading
) -> Iterator[tuple[Path | UnreadableObject, Path]]:
    if not photos.is_dir():
        raise ShowtellError(f"There is no folder at {photos}. Check the path after --images.")
    if len(splits := [entry for entry in visible(photos) if entry.name.lower() in SPLITS]) > 1:
        raise ShowtellError(f"{photos} holds a data set's splits. Name one: {listed(splits)}.")
    texts = {text for text in labels.rglob("*.txt") if not _NAMES.fullmatch(text.name)}
    for photo in find_images(photos, reading.warnings.append):
        file = photo if isinstance(photo, Path) else Path(str(photo.name))
        texts.discard(text := (labels / file.relative_to(photos)).with_suffix(".txt"))
        yield photo, text
    for text in sorted(text for text in texts if begins_with(_LINE, text)):
        yield UnreadableObject(text, f"no photo in {photos} has its name (see --images)"), text


def _training_set(
    settings: Mapping[str, Any], described: Path, reading: Reading
) -> Iterator[tuple[Path | UnreadableObject, Path]]:
    train, home = settings["train"], described.parent
    for entry in map(str, train if isinstance(train, list) else [train]):
        # `path` is often of another computer, and Roboflow writes ../train for ./train.
        parts = Path(entry.replace("\\", "/")).parts
        endings = (home.joinpath(*parts[at:]) for at in range(len(parts)) if parts[at] != "..")
        places = (home / str(settings.get("path", "")) / entry, *endings)
        if (place := next((place for place in places if place.exists()), None)) is None:
            raise ShowtellError(f"{described}: there is no {entry!r}. Mend the path after train.")
        reading.notes.append(f"Read the training set, {place}.")
        if place.is_dir():
            photos, labels = _folders(place)
            yield from _pairs(reading.options.images or photos, labels, reading)
            continue
        lines = filter(None, map(str.strip, _text(place).splitlines()))
        for photo in Locator(place.parent, reading).locate(lines).values():
            file = photo if isinstance(photo, Path) else Path(str(photo.name))
            yield photo, _folders(file.parent)[1] / f"{file.stem}.txt"
