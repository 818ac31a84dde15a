"""What is perceived of a photo: rows of features, one for each of its regions."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from core import Floats, Progress, Regions, UnreadableObject
from showtell_lib.features.photos import PhotoRef


class Percept(NamedTuple):
    photo: PhotoRef
    features: Floats
    """[regions, dim]. A whole photo is one region."""
    boxes: Floats | None = None
    """[regions, 4] in pixels, or None for a whole photo."""
    size: tuple[int, int] = (0, 0)
    """The width and height of a photo that has boxes."""

    @property
    def regions(self) -> Regions:
        assert self.boxes is not None, "a whole photo has no boxes"
        return Regions(size=self.size, boxes=self.boxes, features=self.features)

    @property
    def pooled(self) -> Floats:
        """[dim] one vector for the photo: the mean of its regions'."""
        rows = self.features
        return np.asarray(rows[0] if len(rows) == 1 else rows.mean(axis=0))

    def as_whole(self) -> "Percept":
        """With one region. It is far smaller, and serves only for likeness."""
        return self if self.boxes is None else Percept(self.photo, self.pooled[None])


class Columns(Sequence[Percept]):
    """Many files' percepts as one matrix. A Percept is made only when it is asked for."""

    def __init__(self, paths: Sequence[str], keys: NDArray[np.bytes_], features: Floats) -> None:
        self.paths, self.keys, self.features = paths, keys, features

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, at: int) -> Percept:  # type: ignore[override]
        photo = PhotoRef(Path(self.paths[at]), known_key=self.keys[at].decode())
        return Percept(photo, self.features[at][None])


def some_of(percepts: Sequence[Percept], places: list[int]) -> Sequence[Percept]:
    if not isinstance(all_ := percepts, Columns):
        return [percepts[at] for at in places]
    return Columns([all_.paths[at] for at in places], all_.keys[places], all_.features[places])


def keys_of(percepts: Sequence[Percept]) -> list[str]:
    if isinstance(percepts, Columns):
        return [*map(bytes.decode, percepts.keys.tolist())]
    return [one.photo.key for one in percepts]


def all_rows(percepts: Sequence[Percept]) -> Floats:
    """[regions, dim] of one or more photos."""
    if isinstance(percepts, Columns):
        return percepts.features
    return np.concatenate([one.features for one in percepts])


Outcome: TypeAlias = Percept | UnreadableObject
"""An UnreadableObject's `name` is the PhotoRef."""


def stacked(percepts: Sequence[Percept], dim: int = 0) -> Floats:
    """[photos, dim]. `dim` is needed only where there may be none."""
    if isinstance(percepts, Columns):
        return percepts.features
    return np.array([one.pooled for one in percepts]) if percepts else np.empty((0, dim), "f")


def skip_message(error: UnreadableObject, place: str = "") -> str:
    return f"Skipped {error.name}{f' ({place})' if place else ''}: {error.reason}."


def readable(
    outcomes: Sequence[Outcome], skipped: list[str], progress: Progress
) -> Sequence[Percept]:
    """The photos that were perceived. Each of the others is named, and added to `skipped`."""
    if isinstance(outcomes, Columns):
        return outcomes
    for outcome in outcomes:
        if isinstance(outcome, UnreadableObject):
            skipped.append(skip_message(outcome))
            progress.warn(skipped[-1])
    return [outcome for outcome in outcomes if isinstance(outcome, Percept)]
