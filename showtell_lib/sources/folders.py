"""Finding images, and reading a folder of folders as one family."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.labels import NONE, SAYS_NONE, Photo, Source, as_word

DEEPEST_FOLDER = 64
_SPLITS = frozenset({"train", "training", "val", "valid", "validation", "test", "testing"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def names_image(name: str) -> bool:
    from core.images import IMAGE_SUFFIXES

    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def find_images(
    path: Path, note: Callable[[str], None] | None = None
) -> Iterator[Path | UnreadableObject]:
    """`path` itself, or the images under it in order of name, as they are found.

    Hidden files and other documents are passed over. What cannot be listed keeps its place.
    """
    if os.path.isdir(path):  # noqa: PTH112
        return _walk(path, set(), 0)
    return iter([ordinary_file(path)])


def ordinary_file(path: Path) -> Path | UnreadableObject:
    # Unlike Path's methods, these never raise. Opening a pipe or a device could wait for ever.
    if os.path.isfile(path):  # noqa: PTH113
        return path
    there = os.path.exists(path)  # noqa: PTH110
    return UnreadableObject(path, "not an ordinary file" if there else "no such file or folder")


def _walk(folder: Path, seen: set[Path], depth: int) -> Iterator[Path | UnreadableObject]:
    if depth > DEEPEST_FOLDER:
        yield UnreadableObject(folder, f"it is more than {DEEPEST_FOLDER} folders deep")
        return
    if (real := folder.resolve()) in seen:  # A link has led back to it.
        return
    seen.add(real)
    try:
        entries = _visible(folder)
    except OSError as error:
        yield UnreadableObject(folder, (error.strerror or str(error)).lower())
        return
    for entry in entries:
        if os.path.isdir(entry):  # noqa: PTH112
            yield from _walk(entry, seen, depth + 1)
        elif names_image(entry.name):
            yield ordinary_file(entry)


def _visible(folder: Path) -> list[Path]:
    names = sorted(entry.name for entry in folder.iterdir())
    return [folder / n for n in names if not n.startswith(".") and n not in _SYSTEM_FOLDERS]


def read_folders(root: Path, family: str | None) -> Source:
    """Each folder in `root` is named for a word, or `none`."""
    entries = _visible(root)
    loose = [entry for entry in entries if names_image(entry.name) and entry.is_file()]
    groups = {entry.name: list(find_images(entry)) for entry in entries if entry.is_dir()}
    warnings = [f"{root / name} holds no photos." for name, found in groups.items() if not found]
    groups = {name: found for name, found in groups.items() if found}
    sheets = [entry for entry in entries if entry.suffix.lower() in (".csv", ".tsv", ".xlsx")]
    if sheets and len(groups) < 2:
        raise ShowtellError(
            f"{root} does not hold a folder for each word. To use its sheet, name {sheets[0]}."
        )
    if not groups:
        raise ShowtellError(
            f"{root} holds no folders of photos. Put each word's photos in a folder named for it, "
            "and name the folder around those. One word needs counter-examples, in a folder "
            "named 'none'."
        )
    if len(groups) > 1 and family is None and {name.lower() for name in groups} <= _SPLITS:
        raise ShowtellError(
            f"{root} holds a data set's splits ({', '.join(groups)}). Name one of those folders, "
            "or give --family if they really are the words."
        )
    if loose:
        warnings.append(f"Left out {len(loose):,} photos in {root} that are in no word's folder.")
    name = family or as_word(root.resolve().name, f"The name of the folder {root}")
    grouped = group_source(groups, name)
    return Source(grouped.kinds, grouped.photos, warnings)


def group_source(groups: Mapping[str, Iterable[Any]], family: str) -> Source:
    """One family, from each word's photos. `X` with `not X`, or `yes` with `no`, is one word."""
    labels = {name: as_word(name, f"The name {name!a}") for name in groups}
    words = set(labels.values())
    negated = {match[1] for word in words if (match := re.fullmatch(r"not[ _-](.+)", word))}
    lone = family if words <= {"yes", "no"} else None
    if len(negated) == 1 and len(words - negated) == 1:
        (lone,) = negated
    if lone:
        labels = {name: lone if word in (lone, "yes") else NONE for name, word in labels.items()}
    else:
        labels = {name: NONE if word in SAYS_NONE else word for name, word in labels.items()}
    photos = [
        Photo(image, {lone or family: labels[name]})
        for name, images in groups.items()
        for image in images
    ]
    return Source({lone: "yes/no"} if lone else {family: "choice"}, photos)
