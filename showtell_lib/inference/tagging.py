"""Tagging, searching and embedding, a batch at a time."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from core import Floats, Word
from core.errors import UnreadableObject
from showtell_lib.decisions import Head
from showtell_lib.definitions import parse_query
from showtell_lib.features.extractor import FeatureExtractor, Seen, complaint
from showtell_lib.inference.snapshot import Snapshot
from showtell_lib.results import Embedded, Found, Tagged
from showtell_lib.training.edit import lexicon_for, rehearse, with_definition

_QUERY = "\0"
"""A query is a defined word for the moment, under a name that no word can have."""


def tag(
    snapshot: Snapshot, photos: Iterable[Any], extractor: FeatureExtractor, head: Head | None
) -> Iterator[Tagged]:
    for batch in extractor.look(photos, snapshot.settings):
        seen = [outcome for outcome in batch if isinstance(outcome, Seen)]
        answers = tag_seen(snapshot, seen, head)
        for outcome in batch:
            if isinstance(outcome, UnreadableObject):
                yield Tagged(outcome.name, error=outcome.reason)
            else:
                yield next(answers)


def tag_seen(snapshot: Snapshot, seen: Sequence[Seen], head: Head | None) -> Iterator[Tagged]:
    features = np.stack([one.features for one in seen])
    raw = snapshot.raw_scores(features)
    words = head.words if head else list(snapshot.memory.words)
    decided = head.decide(features, raw, words) if head else _best_of_families(snapshot, raw)
    rows = (decided[name].tolist() for name in ("scores", "present", "unfamiliar"))
    for one, scores, present, unfamiliar in zip(seen, *rows, strict=True):
        own = [word for word, here in zip(words, present, strict=True) if here]
        yield Tagged(one.photo, own, dict(zip(words, scores, strict=True)), unfamiliar)


def _best_of_families(snapshot: Snapshot, raw: Floats) -> dict[str, Any]:
    """All that raw scores can say. They have no threshold, so a lone word is never present."""
    families = [Word.read(snapshot.memory, word).family for word in snapshot.memory.words]
    present = np.zeros(raw.shape, bool)
    for family in set(families) - {None}:
        own = np.flatnonzero([other == family for other in families])
        present[np.arange(len(raw)), own[raw[:, own].argmax(axis=1)]] = True
    return {"scores": raw, "present": present, "unfamiliar": np.zeros(len(raw), bool)}


def find(
    snapshot: Snapshot,
    text: str,
    photos: Iterable[Any],
    top: int | None,
    extractor: FeatureExtractor,
) -> Found:
    query = parse_query(text, lexicon_for(snapshot.head, snapshot.path))
    head = with_definition(snapshot.head, _QUERY, query.expression)
    rehearse(head)
    extractor.progress.note(f"Looking for: {query}")
    skipped: list[str] = []
    searched = 0

    def matches() -> Iterator[tuple[float, Tagged]]:
        nonlocal searched
        for tagged in tag(snapshot, photos, extractor, head):
            if tagged.error:
                skipped.append(complaint(UnreadableObject(tagged.photo, tagged.error)))
                extractor.progress.warn(skipped[-1])
                continue
            searched += 1
            if _QUERY in tagged.words:
                scores = dict(tagged.scores)
                yield scores.pop(_QUERY), Tagged(tagged.photo, tagged.words[:-1], scores)

    if top is None:
        best = sorted(matches(), key=lambda match: -match[0])
    else:
        best = heapq.nlargest(top, matches(), key=lambda match: match[0])
    return Found(str(query), best, searched, skipped)


def embed(snapshot: Snapshot, photos: list[Any], extractor: FeatureExtractor) -> Embedded:
    skipped: list[str] = []
    seen = extractor.readable(extractor.look_at_all(photos, snapshot.settings), skipped)
    none = np.empty((0, snapshot.settings.dim), np.float32)
    features = np.stack([one.features for one in seen]) if seen else none
    return Embedded([one.photo for one in seen], features, skipped)
