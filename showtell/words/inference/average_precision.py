"""Comparing the objects that a vocabulary finds with labelled boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from core import Floats, ShowtellError, UnreadableObject
from core.boxes import MOST_BOXES, average_precision, inside, match_boxes
from showtell.words.inference.detection import detector_of, objects_in
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import CheckedObjects, Quality
from showtell_lib.definitions import Is, truth
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.inputs import skip_message
from showtell_lib.features.regions import by_photo, each_regions
from showtell_lib.objects import Detected
from showtell_lib.sources import Photo, Source


@attrs.define
class _Tally:
    """For one word: its true objects, and every box that was given it, at any threshold."""

    objects: int = 0
    scores: list[float] = attrs.field(factory=list)
    hits: list[bool] = attrs.field(factory=list)
    reported: int = 0
    reported_hits: int = 0

    def add(self, word: str, every: Detected, least: float, true: Floats, vague: Floats) -> str:
        """Count a photo, and say what `detect` gets wrong in it."""
        own = sorted((o for o in every.objects if word in o.words), key=lambda o: -o.scores[word])
        # COCO's limit would count against a photo that truly has more.
        most = MOST_BOXES if len(true) <= MOST_BOXES else 2 * len(true)
        judged = _judged([one.box for one in own[:most]], true, vague)
        self.scores += [own[at].scores[word] for at in judged]
        self.hits += judged.values()
        reported = _judged([one.box for one in own if one.objectness > least], true, vague)
        self.objects += len(true)
        self.reported += len(reported)
        self.reported_hits += (hits := sum(reported.values()))
        faults = {"missed": len(true) - hits, "wrongly found": len(reported) - hits}
        said = ", ".join(f"{number} {fault}" for fault, number in faults.items() if number)
        return said and f"{word}: {said}"


def check(snapshot: Snapshot, source: Source, extractor: FeatureExtractor) -> CheckedObjects:
    least, warn = detector_of(snapshot).threshold, extractor.progress.warn
    shown = _labelled_words(snapshot, source, extractor)
    groups, skipped, mistakes = by_photo(source.photos), [], []
    tallies, hashes = defaultdict[str, _Tally](_Tally), []
    outcomes = each_regions([rows[0].image for rows in groups], snapshot.space, extractor)
    with extractor.progress.bar("Perceiving", len(groups), "photos") as advance:
        for rows, one in zip(groups, outcomes, strict=True):
            advance(1)
            if isinstance(one, UnreadableObject):
                skipped.append(skip_message(one, rows[0].place))
                warn(skipped[-1])
                continue
            hashes.append(one.key)
            every = objects_in(snapshot, one.photo, one.regions, threshold=0)
            truths = _true_boxes(snapshot, shown, [row for row in rows if row.box])
            faults = [tallies[word].add(word, every, least, *boxes) for word, *boxes in truths]
            if any(faults):
                reported = [found for found in every.objects if found.objectness > least]
                wrong = "; ".join(filter(None, faults))
                mistakes.append((wrong, attrs.evolve(every, objects=reported)))
    precisions = {
        word: round(average_precision(one.scores, np.array(one.hits, bool), one.objects), 6)
        for word, one in tallies.items()
        if one.objects
    }
    if not precisions:
        raise ShowtellError("No labelled object could be read, so nothing was checked.")
    known = {example.hash for example in snapshot.examples.values()}
    if taught := sum(key in known for key in hashes):
        warn(f"{taught:,} of these {len(hashes):,} photos were taught, which flatters the figures.")
    return CheckedObjects(
        photos=len(hashes),
        all=float(np.mean([value for word, value in precisions.items() if word in shown])),
        average_precisions=precisions,
        words={w: Quality.of(t.reported_hits, t.objects, t.reported) for w, t in tallies.items()},
        mistakes=mistakes,
        skipped=skipped,
    )


def _labelled_words(
    snapshot: Snapshot, source: Source, extractor: FeatureExtractor
) -> dict[str, str]:
    """Each word of the families that are both taught and labelled, with its family."""
    words: dict[str, str] = {}
    families = snapshot.head.families
    for name in source.kinds:
        if name not in families:
            extractor.progress.warn(f"{name!r} has not been taught, so it is not checked.")
            continue
        labelled = map(snapshot.families[name].stored, source.words(name))
        if new := [word for word in labelled if word not in families[name].words]:
            extractor.progress.warn(f"Not taught, so never found: {', '.join(new)}.")
        words |= dict.fromkeys([*families[name].words, *new], name)
    if not words:
        raise ShowtellError(
            f"The labels are for {', '.join(source.kinds)}, and the words file has "
            f"{', '.join(families)}. Name the columns alike, or use --family."
        )
    return words


def _true_boxes(
    snapshot: Snapshot, shown: dict[str, str], rows: Sequence[Photo]
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each word, the boxes that have it, and those whose labels don't say."""
    head, boxes = snapshot.head, np.array([row.box for row in rows]).reshape(-1, 4)
    has = {
        word: np.array([r.labels.get(name) == snapshot.families[name].plain(word) for r in rows])
        for word, name in shown.items()
    }
    for word in [*shown, *head.definitions]:
        names = {shown[word]} if word in shown else set(head.families_behind([word]))
        if names <= set(shown.values()):
            said = np.array([names <= row.labels.keys() for row in rows], bool)
            true = has[word] if word in shown else truth(Is(word), head.lexicon, has)
            yield word, boxes[said & true.astype(bool)], boxes[~said]


def _judged(boxes: Sequence[Any], true: Floats, vague: Floats) -> dict[int, bool]:
    """Whether each box is a hit, by its place. A miss inside a crowd is left out."""
    found = np.array(boxes).reshape(-1, 4)
    hits = match_boxes(found, true)
    return {at: bool(hits[at]) for at in np.flatnonzero(hits | ~inside(found, vague)).tolist()}
