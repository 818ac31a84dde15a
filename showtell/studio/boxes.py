"""A photo's objects as the page draws them, with the boxes that were rejected."""

from collections.abc import Sequence

import numpy as np

from core.boxes import SAME_OBJECT, overlaps
from showtell.studio import models
from showtell.words.answers import Answer, DetectedObject
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.records import Label, is_background


def scene(snapshot: Snapshot, key: str, answer: Answer) -> models.Scene | None:
    if answer.size is None or answer.map is not None:
        return None

    def drawn(one: DetectedObject) -> models.Box:
        named = {name: snapshot.families[name].named for name in one.labelled}
        labels = {n: next((w for w in words if w in one.words), None) for n, words in named.items()}
        score = None if labels else one.score
        return models.Box(box=one.box, labels=labels, words=list(one.words), score=score)

    rejected = [
        models.Box(box=one.box, labels=dict.fromkeys(one.said), background=True, words=[])
        for one in snapshot.taught.get(key, ())
        if one.box and is_background(one.said)
    ]
    # Those that are labelled come first, in an order that does not change with their scores.
    boxes = sorted(map(drawn, answer.objects), key=lambda b: (0, b.box) if b.labels else (1,))
    return models.Scene(size=answer.size, boxes=boxes + rejected)


def is_decided(guess: models.BoxLabel, taught: Sequence[Label]) -> bool:
    """Whether one of a photo's labels already says what the guess does, or otherwise."""
    return any(
        one.box is None
        or (
            overlaps(np.array([guess.box]), np.array([one.box])).item() >= SAME_OBJECT
            and (one.box != guess.box or guess.family in one.said or is_background(one.said))
        )
        for one in taught
    )
