"""Making summaries of the taught photos' patches, and choosing a bounded number of them."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from core import Entry, Floats, Memory, UsageError
from showtell.words.storage.patches import MOST_GOOD, MOST_GOOD_ROWS, PatchSummary
from showtell.words.storage.records import SCENES
from showtell.words.storage.scenes import chosen_scenes
from showtell_lib.features import summarise
from showtell_lib.features.percepts import Percept
from showtell_lib.sources import Photo, marked_patches, marked_pixels
from showtell_lib.sources.labels import listed

MARKED_ROWS = 24
FEW = 30
"""The photos of a source that is no larger are pinned."""


def chosen_summaries(
    entries: Mapping[str, Entry], labels: Mapping[str, Mapping[str, str]], normal: str
) -> set[str]:
    """The pinned ones first. Hashes are random, so the rest are a fair sample of every source."""
    keys = sorted(entries, key=lambda key: (not entries[key].manifest["pinned"], key))
    good = [key for key in keys if normal in labels[key].values()][:MOST_GOOD]
    rows = np.cumsum([len(entries[key].arrays["means"]) for key in good])
    defects = {key: [labels[key]] for key in keys if normal not in labels[key].values()}
    return {*good[: int((rows <= MOST_GOOD_ROWS).sum())], *chosen_scenes(defects)}


class PatchReader:
    """Keeps summaries of a source's photos, as `BoxReader` keeps scenes."""

    def __init__(self, photos: int, normal: str) -> None:
        self._pinned, self._normal = photos <= FEW, normal
        self._labels, self._blank = dict[str, Mapping[str, str]](), list[str]()
        self.scenes: dict[str, Entry] = {}

    def features(self, rows: Sequence[Photo], percept: Percept) -> list[tuple[Photo, Floats]]:
        if rows := [row for row in rows if row.labels]:
            self._keep(rows, percept)
        return [(attrs.evolve(row, box=None), percept.pooled) for row in rows]

    def warnings(self) -> Iterator[str]:
        if self._blank:
            yield f"These defects' masks are blank, so they mark nothing: {listed(self._blank, 3)}."

    def _keep(self, rows: Sequence[Photo], percept: Percept) -> None:
        pixels, boxes = marked_pixels(rows, percept.size), [row.box for row in rows if row.box]
        if boxes and not pixels.any():
            width, height = percept.size
            raise UsageError(f"The box is outside {percept.photo}, which is {width} × {height}.")
        if rows[0].mask and not pixels.any() and self._normal not in rows[0].labels.values():
            self._blank.append(str(rows[0].mask))
        marked = percept.features[marked_patches(pixels, percept.regions.grid)]
        marked = summarise(marked, MARKED_ROWS)[0] if len(marked) else marked
        summary = PatchSummary(*summarise(percept.features), marked, boxes, self._pinned)
        key = percept.photo.key
        self.scenes[key], self._labels[key] = summary.to_entry(), rows[0].labels
        if len(self.scenes) > 2 * MOST_GOOD:
            chosen = chosen_summaries(self.scenes, self._labels, self._normal)
            self.scenes = {key: self.scenes[key] for key in chosen}


def new_summaries(memory: Memory, scenes: Mapping[str, Entry], *, whole: bool) -> dict[str, Entry]:
    """Those that say something new. Marks stay until others replace them or, unless the new ones
    are the `whole` of a photo's, join them."""
    changed = {}
    for key, entry in scenes.items():
        if stored := memory.read(SCENES, key):
            old, new = map(PatchSummary.from_entry, (stored, entry))
            same = np.array_equal(old.marked, new.marked) and old.boxes == new.boxes
            if same or not len(new.marked) or (not whole and {*new.boxes} <= {*old.boxes}):
                continue
            if not whole:
                marked, boxes = np.vstack([old.marked, new.marked]), [*old.boxes, *new.boxes]
                entry = attrs.evolve(new, marked=marked, boxes=boxes).to_entry()
        changed[key] = entry
    return changed
