"""A task's stages with their objects perceived: all that a run needs before it teaches."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from benchmarks.job import ResolvedJob
from core import Floats, ShowtellError, Stage
from core.hashing import content_key
from core.types import Json, Object
from showtell_lib.features.cache import FeatureCache


class Percepts:
    """Every object of a task, perceived once."""

    def __init__(self, stages: Sequence[Stage], cache: FeatureCache) -> None:
        pieces = [piece for stage in stages for piece in (*stage.lessons, *stage.exams)]
        self._objects = list({id(thing): thing for p in pieces for thing in p.objects}.values())
        self._keys = [content_key(thing) for thing in self._objects]
        self._features = cache.perceive(self._objects, self._keys)
        self.engine = cache.perceiver.engine
        self._index()

    def __call__(self, objects: Sequence[Object]) -> Floats:
        return self._features[[self._rows[id(thing)] for thing in objects]]

    def key(self, thing: Object) -> str:
        return self._keys[self._rows[id(thing)]]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._index()

    def _index(self) -> None:
        # Objects may be unhashable, so they go by identity, which is new in another process.
        self._rows = {id(thing): row for row, thing in enumerate(self._objects)}


@attrs.frozen(eq=False)
class TaskData:
    """It can be sent to another machine, where its paths are never opened."""

    stages: Sequence[Stage]
    percepts: Percepts
    provenance: Json
    seconds: Mapping[str, float]

    @property
    def several_parts(self) -> bool:
        return len({stage.part for stage in self.stages}) > 1


def load_task_data(resolved: ResolvedJob, cache: FeatureCache, overlap: bool = True) -> TaskData:
    """Make or read the task's data, and perceive it: with `overlap`, while it is being made."""
    start, prefetching = time.perf_counter(), 0.0

    def prefetch(files: Sequence[Path]) -> None:
        nonlocal prefetching
        began = time.perf_counter()
        list(cache.stream(files if overlap else ()))
        prefetching += time.perf_counter() - began

    stages = list(resolved.task.stages(attrs.evolve(resolved.task_context, prefetch=prefetch)))
    _check_exams(stages, resolved.job.task)
    read = time.perf_counter() - prefetching
    percepts = Percepts(stages, cache)
    seconds = {"data": read - start, "perceive": time.perf_counter() - read}
    return TaskData(stages, percepts, resolved.task.provenance(resolved.task_context), seconds)


def _check_exams(stages: Sequence[Stage], task: str) -> None:
    exams = [exam for stage in stages for exam in stage.exams]
    if not exams or not all(exams):
        raise ShowtellError(f"{task} has nothing to examine. Check its settings and data.")
    if len({exam.name for exam in exams}) < len(exams):
        raise ShowtellError(f"The task {task} gives two exams one name. Tell its author.")
