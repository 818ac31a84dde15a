"""What is perceived of a photo: rows of features, one for each of its regions."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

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


Outcome: TypeAlias = Percept | UnreadableObject
"""An UnreadableObject's `name` is the PhotoRef."""


def stacked(percepts: Sequence[Percept], dim: int = 0) -> Floats:
    """[photos, dim]. `dim` is needed only where there may be none."""
    return np.array([one.pooled for one in percepts]) if percepts else np.empty((0, dim), "f")


def skip_message(error: UnreadableObject, place: str = "") -> str:
    return f"Skipped {error.name}{f' ({place})' if place else ''}: {error.reason}."


def readable(outcomes: Sequence[Outcome], skipped: list[str], progress: Progress) -> list[Percept]:
    """The photos that were perceived. Each of the others is named, and added to `skipped`."""
    for outcome in outcomes:
        if isinstance(outcome, UnreadableObject):
            skipped.append(skip_message(outcome))
            progress.warn(skipped[-1])
    return [outcome for outcome in outcomes if isinstance(outcome, Percept)]
