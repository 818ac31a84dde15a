"""The photos and their features, which grow while the page is in use. A photo's id is its row."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Floats, UnreadableObject
from core.perceiver import space_identity
from showtell_lib.features.extractor import Outcome
from showtell_lib.features.space import FeatureSpace

SPARE_ROWS = 4096
"""Room for added photos. Memory that is never written to costs nothing."""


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
    features: Floats
    ready: NDArray[np.bool_]
    added: NDArray[np.bool_]
    errors: dict[int, str]
    space: FeatureSpace | None
    generation: int
    """It changes when features that were ready are replaced."""

    def __len__(self) -> int:
        return len(self.ready)

    @property
    def objects(self) -> bool:
        """If so, a photo's features are the mean of its regions', and serve only for likeness."""
        return bool(self.space and self.space.objects)

    def has_photos_of(self, space: FeatureSpace) -> bool:
        """Whether words in `space` can be asked about these features."""
        return same_space(space, self.space) and not self.objects

    @property
    def unreadable(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self)), list(self.errors))

    @property
    def waiting(self) -> NDArray[np.bool_]:
        return ~self.ready & ~self.unreadable


class Library:
    def __init__(self, added: Path) -> None:
        self._lock = threading.Lock()
        self._added_folder = str(added / "x")[:-1]
        self._rows: dict[str, int] = {}
        self._paths: list[Path] = []
        self._keys: list[str | None] = []
        self._ready, self._added = bytearray(), bytearray()
        self._errors: dict[int, str] = {}
        self._features: Floats = np.empty((0, 0), np.float32)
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
                    self._features,
                    np.array(self._ready, bool),
                    np.array(self._added, bool),
                    dict(self._errors),
                    self._space,
                    self._generation,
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
                    self._ready.append(False)
                    self._added.append(str(path).startswith(self._added_folder))
                self._errors.pop(row, None)
                if isinstance(one, UnreadableObject):
                    self._errors[row], self._ready[row] = one.reason, False
        return ids

    def use(self, space: FeatureSpace) -> bool:
        """True if the space is another, so that every photo waits to be perceived."""
        with self._lock:
            if same_space(space, self._space):
                return False
            self._space, self._contents = space, None
            self._ready = bytearray(len(self._paths))
            self._features = np.empty((0, 0), np.float32)
            self._generation += 1
            return True

    def store(self, rows: Iterable[int], outcomes: Sequence[Outcome], space: FeatureSpace) -> None:
        with self._lock:
            if not same_space(space, self._space):
                return
            for row, outcome in zip(rows, outcomes, strict=True):
                if isinstance(outcome, UnreadableObject):
                    self._errors[row], self._ready[row] = outcome.reason, False
                elif self._ready[row] and self._keys[row] == outcome.key:
                    continue
                else:
                    self._generation += self._keys[row] not in (None, outcome.key)
                    self._room(row, len(outcome.features))[row] = outcome.features
                    self._keys[row], self._ready[row] = outcome.key, True
                    self._errors.pop(row, None)
                self._contents = None

    def _room(self, row: int, dim: int) -> Floats:
        if row >= len(old := self._features):
            self._features = np.zeros((len(self._paths) + SPARE_ROWS, dim), np.float32)
            self._features[: len(old), : old.shape[1]] = old
        return self._features
