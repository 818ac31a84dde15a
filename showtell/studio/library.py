"""The photos and their features, which grow while the page is in use. A photo's id is its row."""

import threading
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from more_itertools import chunked

from core import UnreadableObject
from core.perceiver import space_identity
from core.types import Flags
from showtell.words.inference.snapshot import Snapshot
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Outcome, Percept
from showtell_lib.features.photos import PhotoRef
from showtell_lib.features.space import FeatureSpace

ROWS_AT_ONCE = 1024


def same_space(one: FeatureSpace | None, other: FeatureSpace | None) -> bool:
    if one is None or other is None:
        return False
    names = one.perceiver.name, other.perceiver.name
    return names[0] == names[1] and space_identity(one.space) == space_identity(other.space)


@attrs.frozen(eq=False)
class Contents:
    """The library at one moment. The sequences may be longer than `ready`, and only grow."""

    paths: Sequence[Path]
    keys: Sequence[str | None]
    """Each photo's content hash, once it is perceived."""
    percepts: Sequence[Percept | None]
    """Each as one region, since all of a library's regions would not fit in memory."""
    ready: Flags
    added: Flags
    removed: Flags
    """Those that were added and then taken out again, whose ids no other photo gets."""
    errors: dict[int, str]
    space: FeatureSpace | None
    generation: int
    """It changes when features that were ready are replaced."""
    extractor: FeatureExtractor

    def __len__(self) -> int:
        return len(self.ready)

    @property
    def rows(self) -> list[int]:
        """Of the photos that are there."""
        return [int(row) for row in np.flatnonzero(~self.removed)]

    @property
    def has_regions(self) -> bool:
        """Of objects, or of patches."""
        return bool(self.space and (self.space.objects or self.space.grid))

    @property
    def has_objects(self) -> bool:
        return bool(self.space and self.space.objects)

    def batches(
        self, rows: Iterable[int], snapshot: Snapshot | None = None, *, whole: bool = False
    ) -> Iterator[tuple[list[int], list[Percept]]]:
        """Those of `rows` that are perceived, with their percepts, if `snapshot` can take those.

        Unless each is wanted as a `whole`, their regions are read from the feature cache.
        """
        asked = snapshot and snapshot.stored_space
        if self.space is None or (asked and not same_space(asked, self.space)):
            return
        rows = [row for row in rows if self.ready[row]]
        kept: Iterable[Sequence[Outcome | None]]
        if self.has_regions and not whole:
            kept = self.extractor.batches((PhotoRef(self.paths[row]) for row in rows), self.space)
        else:
            kept = chunked((self.percepts[row] for row in rows), ROWS_AT_ONCE)
        left = iter(rows)
        for batch in kept:
            pairs = zip(batch, left, strict=False)
            if read := {row: one for one, row in pairs if isinstance(one, Percept)}:
                yield list(read), list(read.values())

    def with_keys(self, keys: Container[str | None]) -> Flags:
        found: Flags = np.array([key in keys for key in self.keys[: len(self)]], bool)
        return found & ~self.removed

    @property
    def unreadable(self) -> Flags:
        return np.isin(np.arange(len(self)), list(self.errors))

    @property
    def waiting(self) -> Flags:
        return ~self.ready & ~self.unreadable & ~self.removed


class Library:
    def __init__(self, added: Path, extractor: FeatureExtractor) -> None:
        self._lock, self._extractor = threading.Lock(), extractor
        self._added_folder = str(added / "x")[:-1]
        self._rows: dict[str, int] = {}
        self._paths: list[Path] = []
        self._keys: list[str | None] = []
        self._ready, self._added, self._removed = bytearray(), bytearray(), bytearray()
        self._errors: dict[int, str] = {}
        self._percepts: list[Percept | None] = []
        self._space: FeatureSpace | None = None
        self._generation = 0
        self._contents: Contents | None = None

    def contents(self) -> Contents:
        """The same object until something changes."""
        with self._lock:
            if self._contents is None:
                self._contents = Contents(
                    self._paths,
                    self._keys,
                    self._percepts,
                    np.array(self._ready, bool),
                    np.array(self._added, bool) & ~np.array(self._removed, bool),
                    np.array(self._removed, bool),
                    dict(self._errors),
                    self._space,
                    self._generation,
                    self._extractor,
                )
            return self._contents

    def extend(self, found: Iterable[Path | UnreadableObject]) -> list[int]:
        """Their ids. A path that is known keeps its own."""
        ids = []
        with self._lock:
            self._contents = None
            for one in found:
                path = one if isinstance(one, Path) else Path(str(one.name))
                ids.append(row := self._rows.setdefault(str(path), len(self._paths)))
                if row == len(self._paths):
                    self._paths.append(path)
                    self._keys.append(None)
                    self._percepts.append(None)
                    self._ready.append(False)
                    self._added.append(str(path).startswith(self._added_folder))
                    self._removed.append(False)
                self._removed[row] = False
                self._errors.pop(row, None)
                if isinstance(one, UnreadableObject):
                    self._errors[row], self._ready[row] = one.reason, False
        return ids

    def remove(self, row: int) -> None:
        with self._lock:
            self._removed[row], self._ready[row], self._contents = True, False, None
            self._errors.pop(row, None)

    def use(self, space: FeatureSpace | None) -> bool:
        """True if the space is another, so that every photo waits to be perceived."""
        with self._lock:
            if same_space(space, self._space):
                return False
            self._space, self._contents = space, None
            self._ready = bytearray(len(self._paths))
            self._percepts = [None] * len(self._paths)
            self._generation += 1
            return True

    def store(self, rows: Iterable[int], outcomes: Sequence[Outcome], space: FeatureSpace) -> None:
        with self._lock:
            if not same_space(space, self._space):
                return
            for row, outcome in zip(rows, outcomes, strict=True):
                if self._removed[row]:
                    continue
                if isinstance(outcome, UnreadableObject):
                    self._errors[row], self._ready[row] = outcome.reason, False
                elif self._ready[row] and self._keys[row] == outcome.photo.key:
                    continue
                else:
                    self._generation += self._keys[row] not in (None, outcome.photo.key)
                    self._percepts[row] = outcome.as_whole()
                    self._keys[row], self._ready[row] = outcome.photo.key, True
                    self._errors.pop(row, None)
                self._contents = None
