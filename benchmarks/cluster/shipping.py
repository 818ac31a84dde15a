"""A run in two halves: the driver packs its stages and features, and a node does the rest."""

import pickle
import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs

from benchmarks.cluster.joining import Cluster
from benchmarks.cluster.perceiving import ClusterCache, describe
from benchmarks.job import Cast, Job, cast
from benchmarks.material import gather
from benchmarks.results import Result
from benchmarks.runner import Run
from core import Progress, Registry, ShowtellError
from core.settings import Choice
from core.types import Json
from showtell_lib.storage.learners import open_words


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
    material = gather(prepared, ClusterCache(cluster, sight, progress))
    return bytes(cluster.ray.cloudpickle.dumps((material, sight)))


def sit(packed: bytes, job: Job, identity: Json, keep_words: bool) -> Returned:
    """Teach and examine, on a node."""
    material, sight = pickle.loads(packed)
    registry, notebook = Registry.installed(), _Notebook()
    # The driver has checked the data, which this node may not have.
    prepared = cast(attrs.evolve(job, data=None), registry, notebook)
    if prepared.settings != identity["settings"]:
        raise ShowtellError(
            "A node gave this cell other settings than the driver did. Install the same showtell "
            "and plugins on each."
        )
    perceiver = sight.here()
    perceiver.progress = notebook
    prepared = attrs.evolve(prepared, perceiver=perceiver)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cell.words")
        memory = open_words(path, create=True) if keep_words else registry.memories["ram"].create()
        with memory:
            result = Run(prepared, memory, registry, identity).perform(material)
        return Returned(result, path.read_bytes() if keep_words else None, notebook.warnings)


class _Notebook(Progress):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)
