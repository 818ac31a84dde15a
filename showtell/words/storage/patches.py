"""What a file with a normal word keeps besides its examples.

namespace  name         holds
scenes     a hash       a summary of a taught photo's patches, and the boxes of its defect
detector   "inspector"  the threshold that was set from those
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from core import Entry, Floats, Memory
from showtell.words.decisions.inspector import Inspector
from showtell.words.storage.records import DETECTOR, read_all
from showtell_lib.sources import Box

INSPECTOR = "inspector"
MOST_GOOD, MOST_GOOD_ROWS = 300, 24_000
"""The good photos whose summaries are kept, and their means in all."""
_PARTS = ("means", "samples", "marked")


@attrs.frozen(eq=False)
class PatchSummary:
    """Its rows are in no order of place."""

    means: Floats
    """Of groups of like patches. They are what is learned of a good photo."""
    samples: Floats
    """One patch of each group. They stand for the photo when it is left out."""
    marked: Floats
    """Some of the patches under its mask or boxes."""
    boxes: Sequence[Box] = ()
    pinned: bool = False
    """Whether it was taught among few, as a correction is. Such a one is the last to go."""

    def to_entry(self) -> Entry:
        steps = np.abs(np.vstack(parts := [getattr(self, n) for n in _PARTS])).max(axis=0) / 127
        levels = (np.rint(part / steps.clip(1e-12)).astype(np.int8) for part in parts)
        arrays = dict(zip(_PARTS, levels, strict=True))
        return Entry({"boxes": list(self.boxes), "pinned": self.pinned}, {**arrays, "steps": steps})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        means, samples, marked = (entry.arrays[name] * entry.arrays["steps"] for name in _PARTS)
        boxes = [tuple(box) for box in entry.manifest["boxes"]]
        return cls(means, samples, marked, boxes, entry.manifest["pinned"])


def read_inspector(memory: Memory) -> Inspector | None:
    entry = read_all(memory, DETECTOR).get(INSPECTOR)
    return Inspector.from_entry(entry) if entry else None
