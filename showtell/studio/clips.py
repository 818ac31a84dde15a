"""Where each word holds in a clip. Each request reads a little more, so leaving it stops that."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import attrs

from core import UnreadableObject
from core.files import file_version
from showtell.studio import models
from showtell.studio.workspace import Workspace
from showtell.words.answers import Answer
from showtell_lib.features.percepts import Outcome, Percept
from showtell_lib.features.photos import PhotoRef, each_frame

SECONDS_A_REQUEST = 1


@attrs.define
class _Reading:
    which: object
    batches: Iterator[list[Outcome]]
    version: int
    percepts: list[Percept] = attrs.field(factory=list)
    """Unless they have regions, which would not fit in memory."""
    answers: list[Answer] = attrs.field(factory=list)
    error: str | None = None
    done: bool = False


class Clips:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._last: _Reading | None = None

    def strip(self, number: int) -> models.Strip:
        with self._lock:
            last, self._last = self._last, None  # One that has raised cannot go on.
            self._last = reading = self._read(self._workspace.clip(number), last)
            frames = list(reading.answers)
            words = {word for one in frames for word in one.words}
            return models.Strip(
                times=[one.time or 0 for one in frames] + [one.until or 0 for one in frames[-1:]],
                words={w: _runs(frames, lambda one, w=w: w in one.words) for w in sorted(words)},  # type: ignore[misc]
                labelled=_runs(frames, lambda one: bool(one.labelled)),
                done=reading.done,
                error=reading.error,
            )

    def _read(self, path: Path, reading: _Reading | None) -> _Reading:
        answers, space = self._workspace.answers()[0], self._workspace.loader.space()
        snapshot, large = answers.snapshot, space.objects or space.grid
        which = path, file_version(path), space, large and answers.version
        if reading is None or reading.which != which:
            batches = self._workspace.vocabulary.extractor.batches(each_frame(path), space)
            reading = _Reading(which, batches, answers.version)
        elif reading.version != answers.version:
            reading.version = answers.version
            reading.answers = list(snapshot.answers(reading.percepts))
        deadline = time.monotonic() + SECONDS_A_REQUEST
        for batch in reading.batches:
            percepts = [_without_pixels(one) for one in batch if isinstance(one, Percept)]
            reading.answers += snapshot.answers(percepts)
            reading.percepts += [] if large else percepts
            if isinstance(batch[-1], UnreadableObject):
                reading.error = batch[-1].reason
            if time.monotonic() > deadline:
                return reading
        reading.done = True
        return reading


def _without_pixels(frame: Percept) -> Percept:
    moment = attrs.evolve(frame.photo.content, pixels=None)  # type: ignore[misc]
    return frame._replace(photo=PhotoRef(moment, known_key=frame.photo.key))


def _runs(frames: Sequence[Answer], holds: Callable[[Answer], bool]) -> list[tuple[int, int]]:
    runs = ([*run] for held, run in groupby(range(len(frames)), lambda n: holds(frames[n])) if held)
    return [(run[0], run[-1]) for run in runs]
