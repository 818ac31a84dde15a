"""Photos in the forms that users give them, and the one reference that stands for any of those."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import attrs
import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from core import UnreadableObject, UsageError, read_image
from core.hashing import content_key
from core.types import Pixels
from showtell_lib.sources import Photo, Source, find_images
from showtell_lib.sources.clips.decoding import clip_kind
from showtell_lib.sources.clips.sampling import Changes, Moment, check_every, moments, named
from showtell_lib.sources.photo_files.walking import VIDEO_SUFFIXES, split_span, suffix_of

if TYPE_CHECKING:
    from PIL.Image import Image

Content: TypeAlias = Union[Path, "Image", NDArray[Any], Moment]
"""A file, a PIL image, uint8 pixels, float features, or a frame of a clip."""
Photos: TypeAlias = Union[str, os.PathLike[str], Content, "PhotoRef", Iterable["Photos"]]
"""One photo, a folder, or any nesting of those."""

MOST_FRAMES_TAUGHT = 64
"""Of one span. More would add little but time, and outweigh the photos."""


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
            if isinstance(own := self.content, Moment):
                return own.key
            self.known_key = content_key(np.asarray(own, np.float32) if self.is_features else own)
        return self.known_key

    @property
    def given(self) -> Content | str | int:
        """What its answer calls it. A frame is clip.mp4#t=12.5."""
        if isinstance(own := self.content, Moment):
            return Path(str(own)) if self.alias is None else named(self.alias, own.time)
        return self.content if self.alias is None else self.alias

    @property
    def times(self) -> dict[str, Any]:
        """A frame's `time` and `until`, as its answer has them."""
        own = self.content
        return {"time": own.time, "until": own.until} if isinstance(own, Moment) else {}

    @property
    def listed(self) -> Content | UnreadableObject:
        """As a source's row holds it."""
        return UnreadableObject(self.content, self.problem) if self.problem else self.content

    @property
    def file(self) -> Path | None:
        """The file that it is, or that it was opened from."""
        if isinstance(self.content, Path | Moment):
            return self.content if isinstance(self.content, Path) else Path(str(self.content))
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
        return self.content.read() if isinstance(self.content, Moment) else read_image(self.content)


def by_photo(rows: Iterable[Photo]) -> dict[PhotoRef, list[Photo]]:
    """A source's rows, photo by photo. It has a row for each object, and may repeat a photo."""
    groups = map_reduce(rows, lambda r: r.image if isinstance(r.image, Path) else id(r.image))
    return {PhotoRef.of(own[0].image): own for own in groups.values()}


def each_photo(photos: Photos, note: Callable[[str], None] | None = None) -> Iterator[PhotoRef]:
    """The photos in one thing or in many. A video or a span that is named gives some frames."""
    for photo in _listed(photos, note, False):
        if _names_clip(photo.listed):
            frames = list(_frames(photo, None, False))
            places = np.linspace(0, len(frames) - 1, MOST_FRAMES_TAUGHT).round().astype(int)
            yield from (frames[at] for at in dict.fromkeys(places.tolist()))
        else:
            yield photo


def each_frame(
    photos: Photos, note: Callable[[str], None] | None = None, every: float | None = None
) -> Iterator[PhotoRef]:
    """As `each_photo`, but every video and animation is sampled, in folders too, as it is read."""
    check_every(every)
    return (
        frame
        for one in _listed(photos, note, True)
        for frame in (_frames(one, every, True) if is_clip(one) else (one,))
    )


def steadied(photos: Iterable[PhotoRef]) -> Iterator[PhotoRef]:
    """A video's frame that has hardly changed gets the pixels of an earlier one."""
    for clip, some in groupby(photos, lambda p: isinstance(p.content, Moment) and p.content.clip):
        changes = Changes() if clip and clip_kind(clip) == "video" else None
        for one in some:
            if changes and isinstance(own := one.content, Moment) and own.pixels is not None:
                one.content = attrs.evolve(own, pixels=changes.steady(own.pixels))
            yield one


def is_clip(photo: PhotoRef) -> bool:
    own = photo.listed
    return isinstance(own, Path) and bool(split_span(str(own))[1] or clip_kind(own))


def with_frames(source: Source) -> Source:
    """With a row for each frame, in place of a row that names a video or a span."""
    frames = cache(lambda clip: [one.listed for one in each_photo(clip)])
    photos = (
        [attrs.evolve(row, image=one) for one in frames(row.image)]
        if _names_clip(row.image)
        else [row]
        for row in source.photos
    )
    return attrs.evolve(source, photos=[*chain.from_iterable(photos)])


def _names_clip(own: object) -> bool:
    name = str(own) if isinstance(own, Path) else ""
    return suffix_of(name) in VIDEO_SUFFIXES or bool(split_span(name)[1])


def _frames(clip: PhotoRef, every: float | None, pixels: bool) -> Iterator[PhotoRef]:
    assert isinstance(clip.content, Path)
    try:
        for moment in moments(clip.content, every, pixels):
            yield PhotoRef(moment, clip.alias)
    except UnreadableObject as error:
        yield attrs.evolve(clip, problem=error.reason)


def _listed(photos: Photos, note: Callable[[str], None] | None, videos: bool) -> Iterator[PhotoRef]:
    """Folders are searched as they are reached."""
    if isinstance(photos, str | os.PathLike):
        for found in find_images(Path(photos), note=note, videos=videos):
            yield PhotoRef(found) if isinstance(found, Path) else PhotoRef.of(found)
    elif isinstance(photos, np.ndarray):
        several = photos.ndim == (2 if photos.dtype.kind == "f" else 4) or photos.dtype.kind in "OU"
        yield from _listed(list(photos), note, videos) if several else [PhotoRef(photos)]
    elif isinstance(photos, Iterable) and not isinstance(photos, bytes):
        for item in photos:
            if isinstance(item, float | int):
                raise UsageError("Features must be a NumPy array of floats, not a list.")
            yield from _listed(item, note, videos)
    else:
        yield PhotoRef.of(photos)
