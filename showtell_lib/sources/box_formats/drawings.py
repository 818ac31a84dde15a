"""What every format's reader gives, and the one way from that to a source."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from core.errors import ShowtellError, UnreadableObject, first_line, unknown_name
from showtell_lib.sources.boxes.geometry import floats
from showtell_lib.sources.boxes.placing import Annotation, Size, placed
from showtell_lib.sources.labels import (
    NONE,
    SAYS_NONE,
    Box,
    Kind,
    Photo,
    Source,
    as_word,
    listed,
    tidy,
)
from showtell_lib.sources.reading import Reading

FAMILY = "label"
"""The family of a format that names none."""

Words: TypeAlias = Mapping[str, Sequence[str] | bool]
"""By family, an object's words, or whether it has the one word that the family is."""


@attrs.frozen
class Shape:
    box: Box | None
    """None if it has no extent that can be read, as a point or a brush stroke has not."""
    words: Words
    """With none, as for a crowd, it is neither an example nor background."""
    place: str


@attrs.frozen
class Drawing:
    """What a file says of one photo."""

    photo: Path | UnreadableObject
    place: str
    shapes: Sequence[Shape] | None
    """Empty if the photo has no object, and None if it may not have been labelled yet."""
    size: Size | None = None
    fractions: bool = False


def named(word: Any) -> Words:
    return {} if word is None else {FAMILY: [str(word)]}


def stated_size(width: Any, height: Any) -> Size | None:
    across, down = floats(width or 0, height or 0)
    return (across, down) if across > 0 < down else None


@contextmanager
def parsing(file: Path, form: str, needs: str) -> Iterator[None]:
    """Turns whatever a malformed file raises into one message."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ShowtellError(
            f"{file}: this is not valid {form} ({first_line(error)}). {needs}"
        ) from error


def to_source(
    drawings: Sequence[Drawing], form: str, family: str | None, reading: Reading
) -> Source:
    if waiting := [one.photo for one in drawings if one.shapes is None]:
        reading.warn(
            f"left out the {len(waiting):,} photos that have no labels, as not yet labelled: "
            f"{listed(map(_name, waiting), 3)}. Give any that have no object "
            "to --none."
        )
    shapes = [shape for one in drawings for shape in one.shapes or ()]
    if boxless := [shape.place for shape in shapes if shape.box is None]:
        reading.warn(
            f"left out {len(boxless):,} points, lines or brush strokes, which give no box: "
            f"{listed(boxless, 3)}."
        )
    families = _Families([shape for shape in shapes if shape.box], family, reading)
    annotations = []
    for one in drawings:
        if one.shapes is None:
            continue
        partial = any(shape.box is None for shape in one.shapes)
        rows = [
            Photo(one.photo, families.labels(shape), shape.place, shape.box, partial=partial)
            for shape in one.shapes
            if shape.box
        ]
        rows = rows if one.shapes else [Photo(one.photo, {}, one.place)]
        annotations += [Annotation(row, one.size, one.fractions) for row in rows]
    photos = placed(annotations, reading)
    noun = "family" if len(families.kinds) == 1 else "families"
    summary = f"Read {reading.path} as {form}: the {noun} {listed(families.kinds, 12)}."
    notes, warnings = [summary, *dict.fromkeys(reading.notes)], [*dict.fromkeys(reading.warnings)]
    return Source(families.kinds, photos, warnings, notes, has_boxes=True)


def _name(photo: Path | UnreadableObject) -> object:
    return photo if isinstance(photo, Path) else photo.name


class _Families:
    """The shapes' families. One that gives an object several words is so many yes/no words."""

    def __init__(self, shapes: Sequence[Shape], chosen: str | None, reading: Reading) -> None:
        self._path = reading.path
        found = dict.fromkeys(name for shape in shapes for name in shape.words)
        ignored, wanted = (
            set(map(tidy, n)) for n in (reading.options.ignore, reading.options.columns)
        )
        if unknown := (ignored | wanted) - set(map(tidy, found)):
            raise unknown_name("family", min(unknown), found)
        self._names = {
            name: as_word(name, f"{reading.path}: a family's name")
            for name in found
            if tidy(name) not in ignored and (not wanted or tidy(name) in wanted)
        }
        if chosen and len(self._names) > 1:
            self._names = {key: name for key, name in self._names.items() if name == chosen}
            if not self._names:
                raise unknown_name("family", chosen, found)
        elif chosen:
            self._names = dict.fromkeys(self._names, chosen)
        self.kinds: dict[str, Kind] = {}
        self._tags: dict[str, set[str]] = defaultdict(set)
        for key, name in self._names.items():
            said = [(s.words[key], s.place) for s in shapes if key in s.words]
            lists = [self._tidied(w, place) for w, place in said if not isinstance(w, bool)]
            if any(len(words) > 1 for words in lists):
                self._tags[key].update(*lists)
                self.kinds |= dict.fromkeys(sorted(self._tags[key]), "yes/no")
            else:
                self.kinds[name] = "choice" if lists else "yes/no"

    def labels(self, shape: Shape) -> dict[str, str]:
        labels = {}
        for key, said in shape.words.items():
            if (name := self._names.get(key)) is None:
                continue
            if isinstance(said, bool):
                labels[name] = name if said else NONE
                continue
            words = self._tidied(said, shape.place)
            if key in self._tags:
                labels |= {tag: tag if tag in words else NONE for tag in self._tags[key]}
            else:
                labels[name] = min(words, default=NONE)
        return labels

    def _tidied(self, words: Sequence[str], place: str) -> set[str]:
        return {as_word(w, f"{self._path}, {place}: the object's name") for w in words} - SAYS_NONE
