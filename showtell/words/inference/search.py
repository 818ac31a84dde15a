"""Ranking photos by their likeness to a text or to other photos."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from core import Floats, ShowtellError, UnreadableObject, UsageError, unit_rows
from core.perceiver import text_slice
from showtell.words.inference.snapshot import Snapshot
from showtell.words.inference.tagging import best_first
from showtell.words.results import Found, Tagged
from showtell_lib.features.extractor import FeatureExtractor, Perceived, stacked
from showtell_lib.features.inputs import name_of
from showtell_lib.features.space import FeatureSpace


def text_query(extractor: FeatureExtractor, space: FeatureSpace, text: str) -> Floats:
    """[dim]. Models were trained on captions, so the text is also tried as one."""
    if not (text := " ".join(text.split())):
        raise UsageError("There is nothing to search for. Give a text, or a photo with --like.")
    instead = "Search for a photo with --like, or use the perceiver siglip."
    return _mean_direction(extractor.embed_text([text, f"a photo of {text}"], space, instead))


def photo_query(extractor: FeatureExtractor, space: FeatureSpace, photos: Iterable[Any]) -> Floats:
    """[dim], between all of `photos`."""
    outcomes = extractor.extract(list(photos), space)
    for outcome in outcomes:
        if isinstance(outcome, UnreadableObject):
            raise ShowtellError(f"Cannot search for {name_of(outcome)}: {outcome.reason}.")
    if not (read := [one for one in outcomes if isinstance(one, Perceived)]):
        raise UsageError("There is no photo to search for. Name an image after --like.")
    return _mean_direction(stacked(read))


def similarities(features: Floats, query: Floats) -> Floats:
    """[photos] cosines, over the columns that the query has."""
    own = features[:, (columns := text_slice(query[None]))]
    lengths = np.sqrt(np.einsum("ij,ij->i", own, own)) * np.linalg.norm(query)
    cosines: Floats = own @ query[columns] / np.maximum(lengths, 1e-12)
    return cosines


def rank(
    query: Floats,
    photos: Iterable[Any],
    space: FeatureSpace,
    extractor: FeatureExtractor,
    top: int | None = None,
    snapshot: Snapshot | None = None,
) -> Found:
    """A `snapshot` from `with_query` keeps only the photos that fit its query."""
    skipped: list[str] = []
    searched = 0

    def matches() -> Iterator[tuple[float, Tagged]]:
        nonlocal searched
        for batch in extractor.batches(photos, space):
            if not (read := extractor.readable(batch, skipped)):
                continue
            searched += len(read)
            cosines = similarities(features := stacked(read), query)
            named = [one.photo for one in read]
            if snapshot:
                for row, _, tagged in snapshot.matches(features, named):
                    yield float(cosines[row]), tagged
            else:
                for row in (-cosines).argsort(kind="stable")[:top].tolist():
                    yield float(cosines[row]), Tagged(named[row])

    best = best_first(matches(), top)
    return Found("", best, searched, skipped)


def _mean_direction(rows: Floats) -> Floats:
    return np.asarray(unit_rows(rows).mean(axis=0), np.float32)
