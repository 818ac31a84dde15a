"""Where the words are of objects: a photo's taught boxes, with those that `detect` finds."""

from collections.abc import Iterator, Sequence

import numpy as np

from core import Regions
from core.boxes import SAME_OBJECT, overlaps
from core.types import Flags, Floats
from showtell.studio import models
from showtell.studio.library import Contents, same_space
from showtell.studio.revision import Revision
from showtell.studio.workspace import Workspace
from showtell.words.inference import detection
from showtell.words.inference.snapshot import QUERY, Snapshot
from showtell.words.storage.records import FOREIGN
from showtell_lib.features.regions import Located, each_regions
from showtell_lib.objects import Detected
from showtell_lib.sources import Box

PROPOSED = 150


def scenes(
    workspace: Workspace, revision: Revision, contents: Contents, ids: Sequence[int]
) -> dict[int, models.Scene]:
    """Of those that are perceived. A found box gives way to a taught one in its place."""
    return {
        row: models.Scene(size=found.size, boxes=_boxes(revision, contents.keys[row], found))
        for row, found in _detected(workspace, revision, contents, ids).items()
    }


def proposed(workspace: Workspace, contents: Contents, row: int) -> list[Box]:
    found = _regions(workspace, contents, [row])
    return [box for _, regions in found for box in detection.proposed_boxes(regions, PROPOSED)]


def with_word(
    workspace: Workspace, revision: Revision, contents: Contents, word: str
) -> tuple[Flags, Floats]:
    """The photos that have such an object, and how many each has."""
    counts = np.zeros(len(contents), np.float32)
    homes = [name for name, family in revision.families.items() if word in family.named]
    for row, scene in scenes(workspace, revision, contents, range(len(contents))).items():
        counts[row] = sum(
            one.labels[homes[0]] == word if homes and homes[0] in one.labels else word in one.words
            for one in scene.boxes
        )
    return counts > 0, counts


def with_definition(
    workspace: Workspace, snapshot: Snapshot, contents: Contents
) -> tuple[Flags, Floats]:
    """The photos with an object that fits QUERY, and how many each has."""
    counts = np.zeros(len(contents), np.float32)
    for row, regions in _regions(workspace, contents, range(len(contents))):
        found = detection.objects_in(snapshot, row, regions)
        counts[row] = sum(QUERY in one.words for one in found.objects)
    return counts > 0, counts


def with_query(
    workspace: Workspace, revision: Revision, contents: Contents, text: str
) -> tuple[Flags, Floats, str]:
    """The photos that `find` gives, numbers that rank them as it does, and its reading."""
    rows = {contents.paths[row]: row for row in np.flatnonzero(contents.ready).tolist()}
    with workspace.notes.kept():
        found = detection.find(revision.learned(), text, rows, None, workspace.vocabulary.extractor)
    rank = np.zeros(len(contents), np.float32)
    for place, (_, one) in enumerate(found.matches):
        rank[rows[one.photo]] = len(found.matches) - place
    return rank > 0, rank, found.reading


def _regions(
    workspace: Workspace, contents: Contents, ids: Sequence[int]
) -> Iterator[tuple[int, Regions]]:
    """From the feature cache, as a library's regions would not fit in memory."""
    if contents.space and contents.objects:
        rows = [row for row in ids if contents.ready[row]]
        paths = (contents.paths[row] for row in rows)
        outcomes = each_regions(paths, contents.space, workspace.vocabulary.extractor)
        for row, one in zip(rows, outcomes, strict=True):
            if isinstance(one, Located):
                yield row, one.regions


def _detected(
    workspace: Workspace, revision: Revision, contents: Contents, ids: Sequence[int]
) -> dict[int, Detected]:
    snapshot, known, keys = revision.snapshot, revision.detected, contents.keys
    if not (snapshot and snapshot.detector and same_space(snapshot.space, contents.space)):
        snapshot = None
    for row, regions in _regions(workspace, contents, [r for r in ids if keys[r] not in known]):
        none = Detected(row, size=regions.size)
        known[keys[row]] = detection.objects_in(snapshot, row, regions) if snapshot else none
    return {row: known[keys[row]] for row in ids if contents.ready[row] and keys[row] in known}


def _boxes(revision: Revision, key: str | None, found: Detected) -> list[models.Box]:
    taught = {one.box: one for one in revision.by_photo.get(key or "", ()) if one.box}
    theirs = np.array([one.box for one in found.objects]).reshape(-1, 4)
    near = overlaps(np.array([*taught]).reshape(-1, 4), theirs) >= SAME_OBJECT
    boxes = []
    for (box, example), same in zip(taught.items(), near, strict=True):
        background = set(example.labels.values()) == {FOREIGN}
        answer = found.objects[same.argmax()] if same.any() and not background else None
        boxes.append(
            models.Box(
                box=box,
                labels=revision.labels(example.id),
                background=background,
                words=list(answer.words) if answer else [],
            )
        )
    return boxes + [
        models.Box(box=one.box, words=list(one.words), score=one.score)
        for one, same in zip(found.objects, near.T, strict=True)
        if not same.any()
    ]
