"""Ranking photos by their likeness to a text or to other photos."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from core import Floats, ShowtellError, UnreadableObject, UsageError, unit_rows
from core.perceiver import text_slice
from showtell.words.answers import Answer
from showtell.words.inference.queries import Filter, Matches, best_matches
from showtell.words.results import Found
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Columns, Percept, stacked
from showtell_lib.features.photos import PhotoRef, Photos
from showtell_lib.features.space import FeatureSpace


class Sought(NamedTuple):
    direction: Floats
    """[dim]"""
    anywhere: bool = False
    """Whether one region that is like it is enough. Otherwise whole photos are compared."""

    def likeness(self, percepts: Sequence[Percept]) -> Floats:
        """[photos] cosines."""
        if not self.anywhere or percepts[0].boxes is None:
            return similarities(stacked(percepts), self.direction)
        cosines = similarities(np.concatenate([one.features for one in percepts]), self.direction)
        starts = np.cumsum([0, *(len(one.features) for one in percepts[:-1])])
        return np.asarray(np.maximum.reduceat(cosines, starts))


def by_text(extractor: FeatureExtractor, space: FeatureSpace, text: str) -> Sought:
    """Models were trained on captions, so the text is also tried as one."""
    if not (text := " ".join(text.split())):
        raise UsageError("There is nothing to search for. Give a text, or a photo with --like.")
    instead = "Search for a photo with --like, or use the perceiver siglip."
    texts = extractor.embed_text([text, f"a photo of {text}"], space, instead)
    return Sought(_mean_direction(texts), anywhere=True)


def by_photos(
    extractor: FeatureExtractor, space: FeatureSpace, photos: Iterable[PhotoRef]
) -> Sought:
    """What is between all of `photos`."""
    percepts = []
    for outcome in extractor.extract(list(photos), space):
        if isinstance(outcome, UnreadableObject):
            raise ShowtellError(f"Cannot search for {outcome.name}: {outcome.reason}.")
        percepts.append(outcome)
    if not percepts:
        raise UsageError("There is no photo to search for. Name an image after --like.")
    return Sought(_mean_direction(stacked(percepts)))


def similarities(features: Floats, query: Floats) -> Floats:
    """[rows] cosines, over the columns that the query has."""
    own = features[:, (columns := text_slice(query[None]))]
    lengths = np.sqrt(np.einsum("ij,ij->i", own, own)) * np.linalg.norm(query)
    cosines: Floats = own @ query[columns] / np.maximum(lengths, 1e-12)
    return cosines


def rank(
    sought: Sought,
    photos: Photos,
    space: FeatureSpace,
    extractor: FeatureExtractor,
    top: int | None = None,
    where: Filter | None = None,
    every: float | None = None,
) -> Found:
    def matches(percepts: Sequence[Percept]) -> Matches:
        cosines = sought.likeness(percepts)
        if where:
            return ((float(cosines[at]), answer) for at, _, answer in where.fitting(percepts))
        # Any frame may be part of a span.
        best = (-cosines).argsort(kind="stable")[: top if isinstance(percepts, Columns) else None]
        photos = ((at, percepts[at].photo) for at in sorted(best.tolist()))
        return ((float(cosines[at]), Answer(one.given, **one.times)) for at, one in photos)

    space = attrs.evolve(space, dim=len(sought.direction))
    reading = where.reading if where else ""
    return best_matches(matches, reading, photos, space, extractor, top, every, peaks=True)


def _mean_direction(rows: Floats) -> Floats:
    return np.asarray(unit_rows(rows).mean(axis=0), np.float32)
