"""Photos in the forms that users give them: paths, folders, PIL images, pixels or features."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from core import UnreadableObject, UsageError
from showtell_lib.sources import find_images


def each_photo(photos: Any, note: Callable[[str], None] | None = None) -> Iterator[Any]:
    """The photos in one thing or in many, with folders searched as they are reached."""
    if isinstance(photos, str | os.PathLike):
        yield from find_images(Path(photos), note=note)
    elif isinstance(photos, np.ndarray):
        several = photos.ndim == (2 if is_features(photos) else 4) or photos.dtype.kind in "OU"
        yield from each_photo(list(photos), note) if several else [photos]
    elif isinstance(photos, Iterable) and not isinstance(photos, bytes):
        for item in photos:
            if isinstance(item, float | int):
                raise UsageError("Features must be a NumPy array of floats, not a list.")
            yield from each_photo(item, note)
    else:
        yield photos


def is_features(photo: Any) -> bool:
    return isinstance(photo, np.ndarray) and photo.dtype.kind == "f"


def name_of(photo: Any) -> str:
    if isinstance(photo, UnreadableObject):
        return str(photo.name)
    if isinstance(photo, Path):
        return str(photo)
    return str(getattr(photo, "filename", "") or ("features" if is_features(photo) else "an image"))


def skip_message(error: UnreadableObject, place: str = "") -> str:
    name = error.name if isinstance(error.name, str) else name_of(error.name)
    return f"Skipped {name}{f' ({place})' if place else ''}: {error.reason}."
