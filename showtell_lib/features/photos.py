"""Photos in the forms that users give them, and the one reference that stands for any of those."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import attrs
import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from core import UnreadableObject, UsageError, read_image
from core.hashing import content_key
from core.types import Pixels
from showtell_lib.sources import Photo, find_images

if TYPE_CHECKING:
    from PIL.Image import Image

Content: TypeAlias = Union[Path, "Image", NDArray[Any]]
"""A file, a PIL image, uint8 pixels or float features."""
Photos: TypeAlias = Union[str, os.PathLike[str], Content, "PhotoRef", Iterable["Photos"]]
"""One photo, a folder, or any nesting of those."""


@attrs.define(eq=False)
class PhotoRef:
    """One photo: a key for its content, a name to show, and a way to open it."""

    content: Content
    alias: str | int | None = None
    """Stands for it in answers and messages, as an upload's name does for its temporary file."""
    problem: str | None = None
    """Why it cannot be opened, if that was seen as it was listed."""
    known_key: str | None = None

    @classmethod
    def of(cls, photo: "Content | PhotoRef | UnreadableObject") -> "PhotoRef":
        if isinstance(photo, UnreadableObject):
            return cls(Path(str(photo.name)), problem=photo.reason)
        return photo if isinstance(photo, PhotoRef) else cls(photo)

    @property
    def key(self) -> str:
        """Labels and cached features are found by it, wherever the photo is and however named."""
        if self.known_key is None:
            own = self.content
            self.known_key = content_key(np.asarray(own, np.float32) if self.is_features else own)
        return self.known_key

    @property
    def given(self) -> Content | str | int:
        """What its answer calls it."""
        return self.content if self.alias is None else self.alias

    @property
    def listed(self) -> Content | UnreadableObject:
        """As a source's row holds it."""
        return UnreadableObject(self.content, self.problem) if self.problem else self.content

    @property
    def file(self) -> Path | None:
        """The file that it is, or that it was opened from."""
        if isinstance(self.content, Path):
            return self.content
        name = getattr(self.content, "filename", None)
        return Path(os.fsdecode(name)) if name else None

    @property
    def is_features(self) -> bool:
        return isinstance(self.content, np.ndarray) and self.content.dtype.kind == "f"

    def __str__(self) -> str:
        if self.alias is not None:
            return str(self.alias)
        return str(self.file or ("features" if self.is_features else "an image"))

    def open(self) -> Pixels:
        """Its upright pixels."""
        if self.problem:
            raise UnreadableObject(self, self.problem)
        return read_image(self.content)


def by_photo(rows: Iterable[Photo]) -> dict[PhotoRef, list[Photo]]:
    """A source's rows, photo by photo. It has a row for each object, and may repeat a photo."""
    groups = map_reduce(rows, lambda r: r.image if isinstance(r.image, Path) else id(r.image))
    return {PhotoRef.of(own[0].image): own for own in groups.values()}


def each_photo(photos: Photos, note: Callable[[str], None] | None = None) -> Iterator[PhotoRef]:
    """The photos in one thing or in many, with folders searched as they are reached."""
    if isinstance(photos, str | os.PathLike):
        for found in find_images(Path(photos), note=note):
            yield PhotoRef(found) if isinstance(found, Path) else PhotoRef.of(found)
    elif isinstance(photos, np.ndarray):
        several = photos.ndim == (2 if photos.dtype.kind == "f" else 4) or photos.dtype.kind in "OU"
        yield from each_photo(list(photos), note) if several else [PhotoRef(photos)]
    elif isinstance(photos, Iterable) and not isinstance(photos, bytes):
        for item in photos:
            if isinstance(item, float | int):
                raise UsageError("Features must be a NumPy array of floats, not a list.")
            yield from each_photo(item, note)
    else:
        yield PhotoRef.of(photos)
