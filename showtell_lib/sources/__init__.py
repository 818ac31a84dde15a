"""Labelled photos as people keep them: a sheet, a folder of folders, or boxes.

May import `core` alone.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from core.errors import ShowtellError
from showtell_lib.sources.folders import group_source as group_source
from showtell_lib.sources.folders import names_photo_or_clip, read_folders, read_good_photos
from showtell_lib.sources.labels import NONE, Kind, Photo, Source, as_word
from showtell_lib.sources.labels import SURENESS as SURENESS
from showtell_lib.sources.labels import Box as Box
from showtell_lib.sources.labels import tidy as tidy
from showtell_lib.sources.masks import coverage, marked_patches, marked_pixels
from showtell_lib.sources.options import ReadOptions
from showtell_lib.sources.photo_files.walking import find_images, names_image, split_span
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import guarded as guarded

__all__ = [
    "NONE",
    "Kind",
    "Photo",
    "ReadOptions",
    "Source",
    "as_word",
    "coverage",
    "find_images",
    "marked_patches",
    "marked_pixels",
    "read_source",
]


def read_source(
    path: Path,
    family: str | None = None,
    known: Mapping[str, Kind] | None = None,
    *,
    known_words: Mapping[str, Collection[str]] | None = None,
    options: ReadOptions | None = None,
    normal: str | None = None,
) -> Source:
    """The labels at `path`. No image is decoded.

    `family` names the family of a folder or of boxes, or picks one column of a sheet. `known`
    gives the kinds of families met before, which a short sheet could not show, and `known_words`
    their words, which a cell may then spell however odd they look. A photo, or a plain folder of
    them, is all `normal`, if that is given.
    """
    from showtell_lib.sources.box_formats.recognising import read_boxes
    from showtell_lib.sources.sheets.reader import read_sheet

    family = None if family is None else as_word(family, "The family's name")
    if Path(split_span(str(path))[0]).is_file() and names_photo_or_clip(path.name):
        if normal:
            return group_source({normal: [path]}, family or normal)
        if not names_image(path.name) or not path.exists():
            raise ShowtellError(f"{path} has no labels. Give it a word with `label`, or a sheet.")
    if not (path.is_dir() or path.is_file()):
        raise ShowtellError(f"There is no sheet or folder at {path}. Check the path.")
    reading = Reading(path, options or ReadOptions(), known or {}, known_words or {})
    if reading.options.boxes != "none" and (boxes := read_boxes(family, reading)):
        return boxes
    if normal and path.is_dir() and (good := read_good_photos(normal, family, reading)):
        return good
    return read_folders(family, reading) if path.is_dir() else read_sheet(family, reading)
