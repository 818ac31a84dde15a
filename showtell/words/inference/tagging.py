"""Tagging, finding and embedding photos, a batch at a time."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from core import UnreadableObject, UsageError
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Embedded, Found, Tagged
from showtell_lib.features.extractor import FeatureExtractor, Perceived, stacked

T = TypeVar("T")


def tag(snapshot: Snapshot, photos: Iterable[Any], extractor: FeatureExtractor) -> Iterator[Tagged]:
    for batch in extractor.batches(photos, snapshot.space):
        read = [outcome for outcome in batch if isinstance(outcome, Perceived)]
        answers = snapshot.tag(stacked(read), [one.photo for one in read]) if read else iter(())
        for outcome in batch:
            if isinstance(outcome, UnreadableObject):
                yield Tagged(outcome.name, error=outcome.reason)
            else:
                yield next(answers)


def find(
    snapshot: Snapshot,
    query: str,
    photos: Iterable[Any],
    top: int | None,
    extractor: FeatureExtractor,
) -> Found:
    check_top(top)
    snapshot, reading = snapshot.with_query(query)
    extractor.progress.note(f"Looking for: {reading}")
    skipped: list[str] = []
    searched = 0

    def matches() -> Iterator[tuple[float, Tagged]]:
        nonlocal searched
        for batch in extractor.batches(photos, snapshot.space):
            if read := extractor.readable(batch, skipped):
                searched += len(read)
                for _, chance, tagged in snapshot.matches(stacked(read), [r.photo for r in read]):
                    yield chance, tagged

    best = best_first(matches(), top)
    return Found(reading, best, searched, skipped)


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise UsageError(f"The top {top} is no photos. Ask for 1 or more.")


def best_first(matches: Iterable[tuple[float, T]], top: int | None) -> list[tuple[float, T]]:
    if top is None:
        return sorted(matches, key=lambda match: -match[0])
    return heapq.nlargest(top, matches, key=lambda match: match[0])


def embed(snapshot: Snapshot, photos: list[Any], extractor: FeatureExtractor) -> Embedded:
    skipped: list[str] = []
    read = extractor.readable(extractor.extract(photos, snapshot.space), skipped)
    return Embedded([one.photo for one in read], stacked(read, snapshot.space.dim), skipped)
