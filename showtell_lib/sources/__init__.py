"""Labelled photos as people keep them: a sheet, or a folder of folders."""

from collections.abc import Mapping
from pathlib import Path

from core.errors import ShowtellError
from showtell_lib.sources.folders import find_images, read_folders
from showtell_lib.sources.labels import NONE, Kind, Photo, Source, as_word
from showtell_lib.sources.sheets import read_sheet

__all__ = ["NONE", "Kind", "Photo", "Source", "as_word", "find_images", "read_source"]


def read_source(
    path: Path, family: str | None = None, known: Mapping[str, Kind] | None = None
) -> Source:
    """The labels at `path`. No image is opened.

    `family` names the family of a folder, or picks one column of a sheet. `known` gives the kinds
    of families met before, which a short sheet could not show.
    """
    family = None if family is None else as_word(family, "The family's name")
    if path.is_dir():
        return read_folders(path, family)
    if not path.is_file():
        raise ShowtellError(f"There is no sheet or folder at {path}. Check the path.")
    return read_sheet(path, family, known or {})
