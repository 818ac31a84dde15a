"""Finding the objects in photos, and the photos with so many of an object."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import attrs
import numpy as np

from core import Floats, Regions, ShowtellError, UnreadableObject, UsageError
from core.types import Flags
from showtell.words.decisions.detector import Detector
from showtell.words.inference.snapshot import QUERY, Snapshot
from showtell.words.inference.tagging import best_first, check_top
from showtell.words.results import Found
from showtell_lib.definitions import ANYTHING, Expression, parse_count_query, words_in
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.regions import each_regions
from showtell_lib.objects import Detected, listed_objects, rounded_box
from showtell_lib.sources import Box


def detector_of(snapshot: Snapshot) -> Detector:
    if snapshot.detector is None and snapshot.space.objects:
        raise ShowtellError(
            f"{snapshot.memory.path} has none of the photos left that showed it what an object "
            "looks like. Teach it some boxes again."
        )
    if snapshot.detector is None:
        raise UsageError(
            f"The words in {snapshot.memory.path} are of whole photos, so `tag` gives them. To "
            "find objects, teach a new file from boxes."
        )
    return snapshot.detector


def of_whole_photos(snapshot: Snapshot, verb: str) -> Snapshot:
    if snapshot.space.objects:
        raise UsageError(
            f"The words in {snapshot.memory.path} are of objects, and `{verb}` is for words of "
            "whole photos. Use `detect`, or `find` with a count."
        )
    return snapshot


def proposed_boxes(regions: Regions, top: int = 60) -> list[Box]:
    """Boxes to offer for labelling, best first. It needs no word."""
    return [rounded_box(box) for box in regions.proposals(top)]


def objects_in(
    snapshot: Snapshot, photo: Any, regions: Regions, threshold: float | None = None
) -> Detected:
    detector, words = detector_of(snapshot), snapshot.words
    boxes, objectness = detector.locate(regions)
    if not len(rows := detector.select(boxes, objectness, threshold)):
        return Detected(photo, [], regions.size)
    answers = snapshot.predict(regions.features[rows])
    scores = answers.scores * objectness[rows, None]
    objects = listed_objects(words, boxes[rows], objectness[rows], scores, answers.present)
    return Detected(photo, objects, regions.size)


def detect(
    snapshot: Snapshot, photos: Iterable[Any], threshold: float | None, extractor: FeatureExtractor
) -> Iterator[Detected]:
    detector_of(snapshot)
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"The threshold cannot be {threshold:g}. Choose from 0 to 1.")
    return (
        Detected(one.name, error=one.reason)
        if isinstance(one, UnreadableObject)
        else objects_in(snapshot, one.photo, one.regions, threshold)
        for one in each_regions(photos, snapshot.space, extractor)
    )


def find(
    snapshot: Snapshot,
    text: str,
    photos: Iterable[Any],
    top: int | None,
    extractor: FeatureExtractor,
) -> Found:
    """The photos in which `detect`'s objects fit a query such as "at least three platelets"."""
    check_top(top)
    detector, head = detector_of(snapshot), snapshot.head
    query = parse_count_query(text, head.lexicon_for(snapshot.memory.path))
    extractor.progress.note(f"Looking for: {query}")
    skipped: list[str] = []
    searched = 0

    @cache
    def asking(part: Expression) -> Snapshot:
        return attrs.evolve(snapshot, decisions=head.with_definition(QUERY, part))

    def chance(regions: Regions) -> float | None:
        """None if the photo does not fit."""
        boxes, objectness = detector.locate(regions)
        rows = detector.select(boxes, objectness)

        @cache
        def ask(part: Expression) -> tuple[Flags, Floats]:
            if not (len(rows) and [*words_in(part)]):
                return np.full(len(rows), part == ANYTHING), objectness[rows] * (part == ANYTHING)
            answers = asking(part).predict(regions.features[rows], [QUERY])
            return answers.present[:, 0], answers.scores[:, 0] * objectness[rows]

        fits = query.holds(lambda part: ask(part)[0])
        return query.probability(lambda part: ask(part)[1]) if fits else None

    def matches() -> Iterator[tuple[float, Detected]]:
        nonlocal searched
        for one in each_regions(photos, snapshot.space, extractor):
            if isinstance(one, UnreadableObject):
                extractor.readable([one], skipped)
                continue
            searched += 1
            if (fit := chance(one.regions)) is not None:
                yield fit, objects_in(snapshot, one.photo, one.regions)

    best = best_first(matches(), top)
    return Found(str(query), best, searched, skipped)
