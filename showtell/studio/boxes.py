"""A photo's objects as the page draws them, with the boxes that were rejected."""

from showtell.studio import models
from showtell.words.answers import Answer, DetectedObject
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.records import is_background


def scene(snapshot: Snapshot, key: str, answer: Answer) -> models.Scene | None:
    if answer.size is None:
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
