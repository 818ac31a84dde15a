"""Which regions of some photos get words: each whole photo, or the objects that are in it."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from core import Floats, ShowtellError, UsageError
from showtell.words.decisions.detector import Detector
from showtell.words.inference.labels import Labels, Placed, Said
from showtell.words.inference.predictions import Objects, rounded_box
from showtell.words.storage.records import is_background
from showtell_lib.features.percepts import Percept, all_rows, keys_of
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import Box


class Rows(NamedTuple):
    features: Floats
    said: Sequence[Said] = ()
    """Each row's labels, if any has some."""
    objects: Objects | None = None
    raw: Floats | None = None
    """The words' raw scores, if they are not the learners' for `features`."""


def rows_of(percepts: Sequence[Percept], detector: Detector | None, labels: Labels | None) -> Rows:
    """Of one or more photos."""
    if percepts[0].boxes is None:
        known = labels.of_photos if labels else {}
        said = [*map(known.get, keys_of(percepts), repeat({}))] if known else []
        return Rows(all_rows(percepts), said)
    placed: list[Placed] = []
    starts, features, boxes, chances = [0], [], [], []
    for one in percepts:
        located, objectness, found = one.regions.boxes, np.zeros(len(one.features), "f"), []
        if detector:
            located, objectness = detector.locate(one.regions)
            found = detector.select(located, objectness).tolist()
        rows = labels.place(one.photo.key, located, found) if labels else []
        placed += (rows := rows or [Placed(region, {}) for region in found])
        starts.append(len(placed))
        features.append(one.features[regions := [row.region for row in rows]])
        chances.append(objectness[regions])
        boxes += [row.box or located[row.region] for row in rows]
    objects = Objects(
        sizes=[one.size for one in percepts],
        starts=np.array(starts),
        boxes=np.array(boxes, float).reshape(-1, 4),
        objectness=np.concatenate(chances),
        guessed=np.array([row.guessed for row in placed], bool),
        reported=np.array([not is_background(row.said) for row in placed], bool),
        certain=np.array([row.box is not None for row in placed], bool),
    )
    return Rows(np.concatenate(features), [row.said for row in placed], objects)


def proposed_boxes(percept: Percept, top: int) -> list[Box]:
    """Boxes to offer for labelling, best first. It needs no word."""
    return [] if percept.boxes is None else [*map(rounded_box, percept.regions.proposals(top))]


def check_detector(detector: Detector | None, space: FeatureSpace, file: object) -> None:
    if detector is None and space.objects:
        raise ShowtellError(
            f"{file} has none of the photos left that showed it what an object looks like. Teach "
            "it some boxes again."
        )


def not_of_objects(file: object) -> UsageError:
    return UsageError(
        f"The words in {file} are of whole photos, so `tag` gives them. To find objects, teach a "
        "new file from boxes."
    )
