"""From a source's boxes to examples. An object's features are those of the region nearest to it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
import numpy as np
from more_itertools import map_reduce

from core import Entry, Floats, UnreadableObject, UsageError
from core.boxes import SAME_OBJECT, overlaps
from showtell.words.storage.records import EXAMPLES, FOREIGN, Example, read_examples
from showtell.words.storage.scenes import Scene, chosen_scenes
from showtell.words.training.detector_fitting import NEAR
from showtell.words.training.draft import Draft
from showtell_lib.features.extractor import FeatureExtractor, Outcome, Perceived
from showtell_lib.features.inputs import name_of
from showtell_lib.features.regions import Located, by_photo, each_regions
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
            "Use a new file, with the perceiver owl. Or give --boxes none to read a sheet's labels "
            "as those of its photos."
        )
    labelled = any(set(one.labels.values()) != {FOREIGN} for one in source.photos)
    if space.objects and labelled and not source.has_boxes:
        raise UsageError(
            f"The perceiver {space.perceiver.name} finds objects, so each label needs a box. Use a "
            "sheet with the columns image, label, x0, y0, x1 and y1, or `label` with --box. Words "
            "of whole photos go in another file."
        )


def with_background(source: Source, known: Collection[str]) -> Source:
    """Labels as FOREIGN each photo of no object, and each box that every family says is none."""
    names = {*source.kinds, *known}

    def is_background(row: Photo) -> bool:
        if row.box is None:
            return not row.labels
        return all(source.kinds.get(n) == "choice" and row.labels.get(n) == NONE for n in names)

    foreign = dict.fromkeys(source.kinds, FOREIGN)
    rows = [attrs.evolve(r, labels=foreign) if is_background(r) else r for r in source.photos]
    return attrs.evolve(source, photos=rows, has_boxes=True)


def perceive_boxes(
    source: Source, space: FeatureSpace, extractor: FeatureExtractor, *, whole: bool
) -> tuple[list[tuple[Photo, Outcome]], dict[str, Entry]]:
    """Each labelled box with its features, and some of the photos' scenes, by hash.

    `whole` is whether the source means to give all of a photo's boxes.
    """
    groups, scenes, missed = by_photo(source.photos), {}, []
    wanted = chosen_scenes({at: [row.labels for row in rows] for at, rows in enumerate(groups)})
    pairs: list[tuple[Photo, Outcome]] = []
    outcomes = each_regions([rows[0].image for rows in groups], space, extractor)
    with extractor.progress.bar("Perceiving", len(groups), "photos") as advance:
        for at, (rows, outcome) in enumerate(zip(groups, outcomes, strict=True)):
            advance(1)
            if isinstance(outcome, UnreadableObject):
                pairs.append((rows[0], outcome))
                continue
            rows = [_inside(row, outcome.regions.size) for row in rows]
            if at in wanted:
                vague = _boxes([row for row in rows if not row.labels])
                scenes[outcome.key] = Scene(outcome.regions, vague, whole).to_entry()
            pairs += _examples(rows, outcome)
            objects = _boxes([row for row in rows if set(row.labels.values()) - {FOREIGN}])
            nearest = overlaps(objects, outcome.regions.boxes).max(axis=1)
            missed += [name_of(outcome.photo)] * np.count_nonzero(nearest < NEAR)
    if missed:
        extractor.progress.warn(
            f"The perceiver proposes nothing near {len(missed):,} of the boxes, in "
            f"{listed(dict.fromkeys(missed), 3)}, and will miss such objects. If they are small, "
            "cut the photos into tiles."
        )
    return pairs, scenes


def retract(draft: Draft, source: Source, examples: Mapping[str, Example], *, whole: bool) -> int:
    """Take away, and count, the photos' earlier boxes that the new labels contradict.

    A box replaces one on the same object. A `whole` source has all of a photo's boxes for the
    words that it names. If it names none, it says that the photos have no object.
    """
    by_hash = map_reduce(examples.values(), lambda one: one.hash)
    keys = [key for key in draft.memory.names(EXAMPLES) if key.partition("@")[0] in by_hash]
    named = {(name, label) for row in source.photos for name, label in row.labels.items()}
    named = {(name, label) for name, label in named if label != FOREIGN}

    def is_contradicted(old: Example, name: str) -> bool:
        if old.box is None:
            return True
        said = [new for new in by_hash[old.hash] if name in new.labels]
        if (overlaps(_boxes([old]), _boxes(said)) > SAME_OBJECT).any():
            return True
        if old.labels[name] == FOREIGN or not whole:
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
            f"{name_of(row.image)}, which is {size[0]} × {size[1]}. Give it in that photo's pixels."
        )
    return attrs.evolve(row, box=(x0, y0, x1, y1))


def _examples(rows: Sequence[Photo], located: Located) -> Iterator[tuple[Photo, Perceived]]:
    regions, has_boxes = located.regions, any(row.box for row in rows)
    for row in rows:
        if row.box and row.labels:
            features = regions.features[overlaps(_boxes([row]), regions.boxes).argmax()].copy()
            yield row, Perceived(located.photo, located.key, features)
        elif not has_boxes:
            yield row, Perceived(located.photo, located.key, regions.features.mean(axis=0))


def _boxes(rows: Sequence[Photo | Example]) -> Floats:
    return np.array([one.box for one in rows if one.box], np.float32).reshape(-1, 4)
