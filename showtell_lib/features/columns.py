"""A large folder's cached features in one file, so that asking about it again takes no look-ups.

The file has a row of features for each photo, and then an index. A row is found by a stamp of its
photo's path and `file_version`, and has a checksum. Other photos go through the feature cache, of
which this is only a copy.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from core import Floats
from core.files import cache_folder, file_version, replacing
from core.types import Ints
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Columns, Outcome, Percept, some_of
from showtell_lib.features.photos import PhotoRef, Photos, each_frame
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources.photo_files.walking import image_names

FEWEST_PHOTOS, ROWS_AT_ONCE, MOST_FILES = 2000, 4096, 4
STALE = 1 / 32
"""The share of a folder that may be new before its file is written again."""
INDEX = np.dtype([("stamp", "<i8"), ("check", "<u4"), ("key", "S64")])
"""A clip or an unreadable file has no key."""


def in_bulk(
    photos: Photos, space: FeatureSpace, extractor: FeatureExtractor, every: float | None
) -> Iterator[Sequence[Outcome]]:
    """The batches of `each_frame`'s outcomes. Clips and errors may come before their turn."""

    def usual(some: Photos) -> Iterator[list[Outcome]]:
        return extractor.batches(each_frame(some, extractor.progress.warn, every), space)

    def is_folder(one: object) -> bool:
        return isinstance(one, str | os.PathLike) and Path(one).is_dir()

    def in_folder(folder: Path) -> Iterator[Sequence[Outcome]]:
        found = list(image_names(folder, extractor.progress.warn, True))
        yield from usual([PhotoRef.of(one) for one in found if not isinstance(one, str)])
        if len(paths := [one for one in found if isinstance(one, str)]) < FEWEST_PHOTOS:
            yield from usual([PhotoRef(Path(one)) for one in paths])
        else:
            place = os.fsencode(f"{folder.resolve()} {folder} {extractor.cache_of(space).path}")
            file = cache_folder("columns", f"{hashlib.sha256(place).hexdigest()[:24]}.bin")
            yield from _batches(paths, file, space.dim, usual)

    parts: Sequence[Any] = photos if isinstance(photos, list | tuple) else [photos]
    suits = space.dim and not space.has_regions and sys.platform != "win32"  # See `file_index`.
    for folders, some in groupby(parts, lambda one: bool(suits) and is_folder(one)):
        own = list(some)
        yield from chain(*map(in_folder, map(Path, own))) if folders else usual(own)


def _batches(
    paths: list[str], file: Path, dim: int, usual: Callable[[Photos], Iterator[list[Outcome]]]
) -> Iterator[Sequence[Outcome]]:
    with ExitStack() as stack:
        stored, old = None, np.zeros(1, INDEX)
        with suppress(OSError, ValueError):
            opened = stack.enter_context(file.open("rb"))
            if count := os.fstat(opened.fileno()).st_size // (4 * dim + INDEX.itemsize):
                stored, old = opened, np.fromfile(opened, INDEX, count, offset=4 * dim * count)
        stamps, order = np.fromiter(_stamps(paths), np.int64), old["stamp"].argsort()
        rows = order[np.searchsorted(old["stamp"][order], stamps).clip(max=len(old) - 1)]
        index = old[rows]
        index[new := (index["stamp"] != stamps) | (stamps == 0)] = 0, 0, b""
        copy = None
        if new.mean() > STALE:
            copy = stack.enter_context(stack.enter_context(replacing(file)).open("wb"))
        for start in range(0, len(paths), ROWS_AT_ONCE):
            names, own = paths[part := slice(start, start + ROWS_AT_ONCE)], index[part]
            features = _read(stored, rows[part], dim)
            if (damaged := (own["check"] != _checks(own, features)) & ~new[part]).any():
                own["key"][damaged] = b""
                file.unlink(missing_ok=True)
            if missing := np.flatnonzero(own["key"] == b"").tolist():
                features, places = features.copy(), {Path(names[at]): at for at in missing}
                # A file that was written a moment ago gets no stamp.
                own["stamp"][missing] = [
                    stamps[start + at] if file_version(path) else 0 for path, at in places.items()
                ]
                for batch in usual([*map(PhotoRef, places)]):
                    yield [one for one in batch if not _taken(one, places, own, features)]
                own["check"] = _checks(own, features)
            if copy:
                copy.write(features.data)
            whole = Columns(names, own["key"], features)
            yield some_of(whole, np.flatnonzero(own["key"] != b"").tolist()) if missing else whole
        if copy:
            copy.write(index.tobytes())
    if copy:
        with suppress(OSError):
            for other in sorted(file.parent.glob("[0-9a-f]*.bin"), key=os.path.getmtime)[
                :-MOST_FILES
            ]:
                other.unlink()


def _stamps(paths: Sequence[str]) -> Iterator[int]:
    for path in paths:
        try:
            s = os.stat(path)  # noqa: PTH116
            name = crc32(path.encode(errors="surrogateescape"))
            yield hash((s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino, name))
        except OSError:
            yield 0


def _read(file: IO[bytes] | None, rows: Ints, dim: int) -> Floats:
    """Mapped anew each time, so that what was read before leaves the memory."""
    if file is None:
        return np.zeros((len(rows), dim), np.float32)
    mapped = np.asarray(np.memmap(file, np.float32, "r", shape=(rows.max() + 1, dim)))
    return mapped[rows[0] :] if (np.diff(rows) == 1).all() else mapped[rows]


def _checks(index: NDArray[Any], features: Floats) -> NDArray[Any]:
    parts = features.view("u4"), index["key"].copy().view("u4").reshape(len(index), -1)
    return np.asarray(index["stamp"].astype("u4") + sum(p.sum(axis=1, dtype="u4") for p in parts))


def _taken(one: Outcome, places: dict[Path, int], index: NDArray[Any], features: Floats) -> bool:
    if not (isinstance(one, Percept) and isinstance(path := one.photo.content, Path)):
        return False
    index["key"][places[path]], features[places[path]] = one.photo.key, one.pooled
    return True
