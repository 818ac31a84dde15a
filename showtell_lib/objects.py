"""The objects that were found in a photo."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np

from core.types import Flags, Floats, Json
from showtell_lib.sources import Box


@attrs.frozen(kw_only=True)
class DetectedObject:
    box: Box
    """x0, y0, x1 and y1, in pixels of the upright photo."""
    words: Sequence[str]
    score: float
    """The probability that it is an object, times that of its least sure word."""
    objectness: float
    """The probability that it is an object."""
    scores: Mapping[str, float]
    """For every word, the probability that it is an object with that word."""


@attrs.frozen(eq=False)
class Detected:
    """One photo's objects, best first, or the reason that it has none."""

    photo: Any
    objects: Sequence[DetectedObject] = ()
    size: tuple[int, int] = (0, 0)
    """Its width and height."""
    error: str | None = None


def listed_objects(
    words: Sequence[str], boxes: Floats, objectness: Floats, scores: Floats, present: Flags
) -> list[DetectedObject]:
    """From a row for each object, best first. `scores` include the objectness."""
    totals = np.where(present, scores, objectness[:, None]).min(axis=1)
    return [
        DetectedObject(
            box=rounded_box(boxes[row]),
            words=list(compress(words, present[row].tolist())),
            score=round(float(totals[row]), 6),
            objectness=round(float(objectness[row]), 6),
            scores=dict(zip(words, _rounded(scores[row], 6), strict=True)),
        )
        for row in np.argsort(-totals, kind="stable")
    ]


def rounded_box(box: Floats) -> Box:
    x0, y0, x1, y1 = _rounded(box, 1)
    return x0, y0, x1, y1


def detect_line(detected: Detected) -> Json:
    """What `detect --format jsonl` prints for a photo."""
    if detected.error:
        return {"path": str(detected.photo), "error": detected.error}
    return {"path": str(detected.photo), "objects": [*map(attrs.asdict, detected.objects)]}


def object_lines(path: str, objects: Sequence[Json]) -> list[str]:
    """The rows of `detect`'s table, from the objects of a line."""
    cells = (
        (" ".join(f"{edge:.0f}" for edge in one["box"]), ", ".join(one["words"]), one["score"])
        for one in objects
    )
    lines = [f"{path}\t{box}\t{words or '(no word)'} {score:.2f}" for box, words, score in cells]
    return lines or [f"{path}\t\t(no object)"]


def _rounded(row: Floats, digits: int) -> Iterable[float]:
    return (round(value, digits) for value in row.tolist())
