"""What a file of objects keeps besides its examples.

namespace  name        holds
scenes     a hash      all the regions of a taught photo, since most of them are the background
detector   "detector"  what was fitted to those
"""

from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from typing import Self, TypeVar

import attrs
import numpy as np
from more_itertools import map_reduce, roundrobin, unique_everseen

from core import Entry, Floats, Memory, Regions
from showtell.words.decisions.detector import Detector
from showtell.words.storage.records import DETECTOR, read_all

K = TypeVar("K", bound=Hashable)

MOST_SCENES = 100
"""That one source adds, and that a detector is fitted to. Each takes most of a megabyte."""


@attrs.frozen(eq=False)
class Scene:
    regions: Regions
    vague: Floats
    """[boxes, 4] around crowds and unlabelled objects, which are not background."""
    whole: bool
    """Whether it was labelled as a whole, and not a box at a time."""

    def to_entry(self) -> Entry:
        """A byte is enough for each feature, between the least and the most in its column."""
        features = self.regions.features
        least, step = features.min(axis=0), np.ptp(features, axis=0) / 255
        levels = np.rint((features - least) / np.where(step > 0, step, 1)).astype(np.uint8)
        arrays = {"levels": levels, "least": least, "step": step, "vague": self.vague}
        manifest = {"size": self.regions.size, "whole": self.whole}
        return Entry(manifest, {**arrays, "boxes": self.regions.boxes})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        arrays, (width, height) = entry.arrays, entry.manifest["size"]
        features = arrays["least"] + arrays["levels"] * arrays["step"]
        regions = Regions(size=(width, height), boxes=arrays["boxes"], features=features)
        return cls(regions, arrays["vague"], entry.manifest["whole"])


def chosen_scenes(photos: Mapping[K, Iterable[Mapping[str, str]]]) -> set[K]:
    """A bounded number of photos, from each label in turn. Each is given with its boxes' labels."""
    pairs = ((label, key) for key, boxes in photos.items() for b in boxes for label in b.items())
    groups = map_reduce(unique_everseen(pairs), lambda pair: pair[0], lambda pair: pair[1])
    return set(islice(unique_everseen(roundrobin(*groups.values())), MOST_SCENES))


def read_detector(memory: Memory) -> Detector | None:
    entry = read_all(memory, DETECTOR).get(DETECTOR)
    return Detector.from_entry(entry) if entry else None
