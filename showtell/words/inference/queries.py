"""Finding the photos that fit "red and not striped", or "at least three platelets"."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, Self, TypeAlias

import attrs
import numpy as np

from core import Floats, UsageError
from core.types import Flags
from showtell.words.answers import Answer
from showtell.words.decisions.operators import InNumpy
from showtell.words.inference.detection import check_detector
from showtell.words.inference.predictions import Predictions
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Found
from showtell_lib.definitions import (
    CountQuery,
    Expression,
    parse_count_query,
    parse_query,
    words_in,
)
from showtell_lib.features.columns import in_bulk
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept, readable, some_of
from showtell_lib.features.photos import Photos
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources.clips.sampling import named

Matches: TypeAlias = Iterable[tuple[float, Answer]]
SAME_COSINE = 0.01
"""Frames of one scene differ by this much, in their likeness to anything."""


@attrs.frozen(eq=False)
class Filter:
    """What is asked of each photo: that it, or an object in it, fits an expression, or a count."""

    snapshot: Snapshot
    asked: Expression | CountQuery
    reading: str

    @classmethod
    def parse(cls, snapshot: Snapshot, text: str) -> Self:
        lexicon = snapshot.labels.head.lexicon_for(snapshot.memory.path)
        if snapshot.space.objects:
            return cls(snapshot, counts := parse_count_query(text, lexicon), str(counts))
        query = parse_query(text, lexicon)
        snapshot.labels.head.check({"\0": query.expression})  # No word can have this name.
        return cls(snapshot, query.expression, str(query))

    @property
    def words(self) -> list[str]:
        parts = self.asked.objects if isinstance(self.asked, CountQuery) else [self.asked]
        return list(dict.fromkeys(word for part in parts for word in words_in(part)))

    def fitting(self, percepts: Sequence[Percept]) -> Iterator[tuple[int, float, Answer]]:
        """The place of each photo that fits, the probability that it does, and its answer."""
        places = list(range(len(percepts)))
        if places and not isinstance(self.asked, CountQuery):
            # A gate costs far more than a word, and can only take a match away. So the gates are
            # asked only about the photos that would fit if all were open.
            loose = self.snapshot.predictions(percepts, self.words, gates=False)
            places = np.flatnonzero(self._judged(loose)[0]).tolist()
        if places:
            predictions = self.snapshot.predictions(some_of(percepts, places))
            fits, chances = self._judged(predictions)
            for at in np.flatnonzero(fits).tolist():
                answer = predictions.answer(at, percepts[places[at]].photo)
                yield places[at], float(chances[at]), answer

    def _judged(self, predictions: Predictions) -> tuple[Flags, Floats]:
        """[photos] whether each fits, and the probability that it does."""
        asked, objects = self.asked, predictions.objects
        if not isinstance(asked, CountQuery):
            holds, chances = self._of_rows(predictions, asked)
            return predictions.most(holds), predictions.most(chances)
        assert objects, "only a file of objects has counts"
        of = cache(partial(self._of_rows, predictions))

        def judged(rows: slice) -> tuple[bool, float]:
            fits = asked.holds(lambda part: of(part)[0][rows])
            return fits, asked.probability(lambda part: of(part)[1][rows]) if fits else 0

        fits, chance = zip(
            *(judged(slice(*ends)) for ends in pairwise(objects.starts)), strict=True
        )
        return np.array(fits), np.array(chance)

    def _of_rows(self, predictions: Predictions, part: Expression) -> tuple[Flags, Floats]:
        holds, chances = (
            self.snapshot.labels.head.columns(InNumpy(), predictions.decided, field, [part])[:, 0]
            for field in ("chosen", "chances")
        )
        if objects := predictions.objects:
            return (holds > 0) & objects.reported, chances * objects.chances
        return holds > 0, chances


def find(
    snapshot: Snapshot,
    query: str,
    photos: Photos,
    top: int | None,
    extractor: FeatureExtractor,
    every: float | None = None,
) -> Found:
    check_top(top)
    check_detector(snapshot.detector, snapshot.space, snapshot.memory.path)
    wanted = Filter.parse(snapshot, query)
    extractor.progress.note(f"Looking for: {wanted.reading}")
    if waiting := [word for word in wanted.words if word in snapshot.labels.waiting]:
        extractor.progress.warn(
            f"Not learned yet, so known only of the photos labelled so: {', '.join(waiting)}."
        )

    def matches(percepts: Sequence[Percept]) -> Matches:
        return ((chance, answer) for _, chance, answer in wanted.fitting(percepts))

    return best_matches(matches, wanted.reading, photos, snapshot.space, extractor, top, every)


def spans(matches: Matches, *, peaks: bool = False) -> Matches:
    """Each run of a clip's frames as one match: its best frame's, named clip.mp4#t=12.5,15.

    With `peaks`, only the frames that are nearer to the clip's best than to its worst count.
    """
    for clip, own in groupby(matches, lambda one: None if one[1].time is None else one[1].path):
        frames: Matches = own
        if clip is None:
            yield from frames
            continue
        if peaks:
            frames = list(frames)
            best, worst = (most(score for score, _ in frames) for most in (max, min))
            frames = [
                one for one in frames if best - one[0] <= max((best - worst) / 2, SAME_COSINE)
            ]
        for score, answer, start, end in _runs(frames):
            yield score, attrs.evolve(answer, photo=Path(named(clip, start, end)), until=end)


def _runs(frames: Matches) -> Iterator[tuple[float, Answer, Any, Any]]:
    run: tuple[float, Answer, Any, Any] | None = None
    for score, answer in frames:
        if run and run[3] != answer.time:
            yield run
            run = None
        best = run[:2] if run and run[0] >= score else (score, answer)
        run = (*best, run[2] if run else answer.time, answer.until)
    if run:
        yield run


def best_matches(
    matches: Callable[[Sequence[Percept]], Matches],
    reading: str,
    photos: Photos,
    space: FeatureSpace,
    extractor: FeatureExtractor,
    top: int | None,
    every: float | None,
    *,
    peaks: bool = False,
) -> Found:
    """What `matches` gives for each batch of the photos, best first."""
    skipped: list[str] = []
    searched = 0

    def each() -> Matches:
        nonlocal searched
        for batch in in_bulk(photos, space, extractor, every):
            if percepts := readable(batch, skipped, extractor.progress):
                searched += len(percepts)
                yield from matches(percepts)

    if top is None:
        best = sorted(spans(each(), peaks=peaks), key=lambda match: -match[0])
    else:
        best = heapq.nlargest(top, spans(each(), peaks=peaks), key=lambda match: match[0])
    return Found(reading, best, searched, skipped)


def check_top(top: int | None) -> None:
    if top is not None and top < 1:
        raise UsageError(f"The top {top} is no photos. Ask for 1 or more.")
