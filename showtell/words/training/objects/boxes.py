"""From a source's boxes to examples. An object's features are those of the region nearest to it."""

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
import numpy as np
from more_itertools import map_reduce

from core import Entry, Floats, UsageError
from core.boxes import SAME_OBJECT, overlaps
from core.types import Flags
from showtell.words.decisions.detector import NEAR
from showtell.words.storage.records import EXAMPLES, FOREIGN, Example, is_background, read_examples
from showtell.words.storage.scenes import Scene, chosen_scenes
from showtell.words.training.draft import Draft
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import NONE, Box, Photo, Source
from showtell_lib.sources.labels import listed


def as_box(numbers: Sequence[float]) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(number), 2) for number in numbers)
    except (TypeError, ValueError):
        x0 = y0 = x1 = y1 = math.nan
    if not (1 < x1 - x0 < math.inf and 1 < y1 - y0 < math.inf):
        raise UsageError(
            "A box is four numbers of pixels, x0, y0, x1 and y1: its top left corner, and then its "
            "bottom right."
        )
    return x0, y0, x1, y1


def check_kind(source: Source, space: FeatureSpace) -> None:
    """A file's words are all of objects, or all of whole photos."""
    if source.has_boxes and not space.objects:
        raise UsageError(
            f"These labels have boxes, and the perceiver {space.perceiver.name} sees whole photos. "
            "Use a new file, with the perceiver owl. Or give --boxes none to read a sheet's words, "
            "or the folders' names, as those of whole photos."
        )
    labelled = any(not is_background(one.labels) for one in source.photos)
    if space.objects and labelled and not source.has_boxes:
        raise UsageError(
            f"The perceiver {space.perceiver.name} finds objects, so each label needs a box. Use a "
            "sheet with the columns image, label, x0, y0, x1 and y1, or `label` with --box. Words "
            "of whole photos go in another file."
        )


def with_background(source: Source, space: FeatureSpace | None, known: Collection[str]) -> Source:
    """Labels as FOREIGN each photo of no object, and each box that every family says is none."""
    if not (space.objects if space else source.has_boxes):
        return source
    names = {*source.kinds, *known}

    def is_empty(row: Photo) -> bool:
        if row.box is None:
            return not row.labels
        return all(source.kinds.get(n) == "choice" and row.labels.get(n) == NONE for n in names)

    rows = [
        attrs.evolve(row, labels=dict.fromkeys(row.labels or source.kinds, FOREIGN))
        if row.rejected or is_empty(row)
        else row
        for row in source.photos
    ]
    return attrs.evolve(source, photos=rows, has_boxes=True)


def unproposed(rows: Sequence[Photo], percept: Percept) -> Flags:
    """For each of a photo's boxes, whether it is an object that no region is near."""
    far = overlaps(_boxes(rows), percept.regions.boxes).max(axis=1) < NEAR
    return np.asarray(far & np.array([not is_background(row.labels) for row in rows], bool))


class BoxReader:
    """Gives each labelled box of a source its features, and keeps some of the photos' scenes."""

    def __init__(self, groups: Mapping[PhotoRef, Sequence[Photo]], *, whole: bool) -> None:
        """`whole` is whether the source means to give all of a photo's boxes."""
        self._whole, self._missed = whole, list[str]()
        self._wanted = chosen_scenes({one: [row.labels for row in groups[one]] for one in groups})
        self.scenes: dict[str, Entry] = {}

    def features(self, rows: Sequence[Photo], percept: Percept) -> list[tuple[Photo, Floats]]:
        """Of one photo's rows. A row with no box is about the photo as a whole."""
        if not any(row.box for row in rows):
            if percept.boxes is not None:
                self._keep(rows, percept)
            return [(row, percept.pooled) for row in rows]
        regions = percept.regions
        self._keep(rows := [_inside(row, regions.size) for row in rows], percept)
        rows = [row for row in rows if row.box and row.labels]
        near = overlaps(_boxes(rows), regions.boxes)
        self._missed += [str(percept.photo)] * int(unproposed(rows, percept).sum())
        return list(zip(rows, regions.features[near.argmax(axis=1)], strict=True))

    def warnings(self) -> Iterator[str]:
        if missed := self._missed:
            yield (
                f"The perceiver proposes nothing near {len(missed):,} of the boxes, in "
                f"{listed(dict.fromkeys(missed), 3)}, and will miss such objects. If they are "
                "small, teach a new file with a lower perceiver.tile."
            )

    def _keep(self, rows: Sequence[Photo], percept: Percept) -> None:
        if percept.photo in self._wanted:
            vague = _boxes([row for row in rows if not row.labels])
            whole = self._whole and not any(row.partial for row in rows)
            self.scenes[percept.photo.key] = Scene(percept.regions, vague, whole).to_entry()


def retract(draft: Draft, source: Source, examples: Mapping[str, Example], *, whole: bool) -> int:
    """Take away, and count, the photos' earlier boxes that the new labels contradict.

    A box replaces one on the same object. A `whole` source has all of a photo's boxes for the
    words that it names, unless it says otherwise of that photo. If it names none, it says that the
    photos have no object.
    """
    by_hash = map_reduce(examples.values(), lambda one: one.hash)
    keys = [key for key in draft.memory.names(EXAMPLES) if key.partition("@")[0] in by_hash]
    named = {(name, label) for row in source.photos for name, label in row.labels.items()}
    named = {(name, label) for name, label in named if label != FOREIGN}

    partial = {os.path.abspath(row.image) for row in source.photos if row.partial}  # noqa: PTH100

    def is_contradicted(old: Example, name: str) -> bool:
        if old.box is None:
            return True
        said = [new for new in by_hash[old.hash] if name in new.labels]
        if (overlaps(_boxes([old]), _boxes(said)) > SAME_OBJECT).any():
            return True
        if old.labels[name] == FOREIGN or not whole or by_hash[old.hash][0].path in partial:
            return False
        return not named or (name, draft.family(name).plain(old.labels[name])) in named

    count = 0
    for old in read_examples(draft.memory, [key for key in keys if key not in examples]).values():
        if gone := [n for n in old.labels if n in draft.stored and is_contradicted(old, n)]:
            draft.label(old, dict.fromkeys(gone))
            count += old.box is not None
    return count


def _inside(row: Photo, size: tuple[int, int]) -> Photo:
    """A source's boxes are inside already. One that was drawn or typed may not be."""
    if row.box is None:
        return row
    x0, y0, x1, y1 = (min(max(0.0, n), float(e)) for n, e in zip(row.box, size * 2, strict=True))
    if overlaps(_boxes([row]), np.array([[x0, y0, x1, y1]])).item() < 0.5:
        raise UsageError(
            f"Most of the box ({', '.join(f'{n:g}' for n in row.box)}) is outside "
            f"{PhotoRef.of(row.image)}, which is {size[0]} × {size[1]}. Give it in that "
            "photo's pixels."
        )
    return attrs.evolve(row, box=(x0, y0, x1, y1))


def _boxes(rows: Sequence[Photo | Example]) -> Floats:
    return np.array([one.box for one in rows if one.box], np.float32).reshape(-1, 4)
