"""A run in two halves: the driver packs its stages and features, and a node does the rest."""

import pickle
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from benchmarks.cluster.joining import Cluster
from benchmarks.cluster.perceiving import ClusterCache, Sight, describe
from benchmarks.job import Cast, Job, cast
from benchmarks.results import Result
from benchmarks.runner import Percepts, Run
from core import Context, Marks, Progress, Registry, ShowtellError, Stage, Task, TaskContext
from core.restoring import open_words
from core.settings import Choice
from core.types import Json


class _PortablePercepts(Percepts):
    def __setstate__(self, state: dict[str, Any]) -> None:
        """The objects have new identities in another process."""
        vars(self).update(state)
        self._objects = {id(thing): thing for thing in self._objects.values()}
        self._rows = {identity: row for row, identity in enumerate(self._objects)}


@attrs.frozen(eq=False)
class _Shipment:
    """All that the cells of one task, seed and perceiver share. Its paths are never opened."""

    stages: Sequence[Stage]
    percepts: Percepts
    provenance: Json
    sight: Sight
    seconds: Mapping[str, float]


@attrs.frozen(eq=False)
class Returned:
    result: Result
    words: bytes | None
    warnings: Sequence[str]


def pack(prepared: Cast, cluster: Cluster, progress: Progress) -> bytes:
    """Pickled here, because the arrays that Ray itself hands to a task are read-only."""
    device, context = prepared.job.device, prepared.task_context
    choice = Choice(prepared.perceiver_name, prepared.settings["perceiver"])
    # This fetches the weights, so a missing model fails before any rendering.
    sight = cluster.outcome(cluster.submit(device, describe, choice, device))
    for step in prepared.task.plan(context):
        progress.note(step)
    start = time.perf_counter()
    stages = list(prepared.task.stages(context))
    read = time.perf_counter()
    percepts = _PortablePercepts(stages, ClusterCache(cluster, sight, progress))
    seconds = {"data": read - start, "perceive": time.perf_counter() - read}
    shipment = _Shipment(stages, percepts, prepared.task.provenance(context), sight, seconds)
    return bytes(cluster.ray.cloudpickle.dumps(shipment))


def sit(packed: bytes, job: Job, identity: Json, keep_words: bool) -> Returned:
    """Teach and examine, on a node."""
    shipment: _Shipment = pickle.loads(packed)
    registry, notebook = Registry.installed(), _Notebook()
    # The driver has checked the data, which this node may not have.
    prepared = cast(attrs.evolve(job, data=None), registry, notebook)
    if prepared.settings != identity["settings"]:
        raise ShowtellError(
            "A node gave this cell other settings than the driver did. Install the same showtell "
            "and plugins on each."
        )
    perceiver = shipment.sight.here()
    perceiver.progress = notebook
    task = _ShippedTask(prepared.task, shipment)
    fields = attrs.asdict(attrs.evolve(prepared, task=task, perceiver=perceiver), recurse=False)
    prepared = _ShippedCast(**fields, drivers_identity=identity)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cell.words")
        memory = open_words(path, create=True) if keep_words else registry.memories["ram"].create()
        with memory:
            result = _ShippedRun(prepared, memory, registry).resume(shipment)
        return Returned(result, path.read_bytes() if keep_words else None, notebook.warnings)


class _Notebook(Progress):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)


@attrs.frozen(eq=False, kw_only=True)
class _ShippedCast(Cast):
    drivers_identity: Json

    @property
    def identity(self) -> Json:
        """It depends on the data's path and files, which only the driver can see."""
        return self.drivers_identity


class _ShippedTask(Task):
    """The task's own marking, over the driver's data."""

    def __init__(self, task: Task, shipment: _Shipment) -> None:
        super().__init__(task.settings)
        self._task, self._shipment = task, shipment

    def stages(self, context: TaskContext) -> Iterable[Stage]:
        return self._shipment.stages

    def provenance(self, context: TaskContext) -> Json:
        return self._shipment.provenance

    def metrics(self, marks: Mapping[str, Mapping[str, Marks]]) -> Mapping[str, Marks]:
        return self._task.metrics(marks)


class _ShippedRun(Run):
    def resume(self, shipment: _Shipment) -> Result:
        """`perform`, from the point at which the objects have been perceived."""
        prepared, job, stages = self.cast, self.cast.job, shipment.stages
        self.seconds |= shipment.seconds
        self._check_stages(stages)
        shared = Context.of(
            prepared.perceiver_name,
            prepared.perceiver,
            self.memory,
            seed=job.seed,
            profile=job.profile,
            asks=tuple(prepared.task_spec.asks),
            registry=self.registry,
        )
        several_parts = len({stage.part for stage in stages}) > 1
        for stage in stages:
            part = stage.part if several_parts else None
            self._take(stage, shared, shipment.percepts, part, first=stage is stages[0])
        return self._result(stages, shipment.percepts)
