"""A run in two halves: the driver packs its stages and features, and a node does the rest."""

import pickle
import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs

from benchmarks.job import Job, ResolvedJob, resolve
from benchmarks.results import Result
from benchmarks.runner import Run
from benchmarks.task_data import load_task_data
from core import Progress, Registry, ShowtellError
from core.settings import Choice
from core.types import Json
from showtell.words.storage.learners import open_words
from showtell_lib.features.cluster import Cluster
from showtell_lib.features.remote import ClusterCache, describe


@attrs.frozen(eq=False)
class RemoteResult:
    result: Result
    words: bytes | None
    warnings: Sequence[str]


def pack(resolved: ResolvedJob, cluster: Cluster, progress: Progress) -> bytes:
    """Pickled here, because the arrays that Ray itself hands to a task are read-only."""
    if resolved.task_spec.regions:
        raise ShowtellError(
            f"The nodes cannot perceive boxes. Run {resolved.job.task} without Ray."
        )
    device, context = resolved.job.device, resolved.task_context
    choice = Choice(resolved.perceiver_name, resolved.settings["perceiver"])
    # This fetches the weights, so a missing model fails before any rendering.
    info = cluster.outcome(cluster.submit(device, describe, choice, device))
    for step in resolved.task.plan(context):
        progress.note(step)
    # A node is sent large chunks, and not each few files as they are made.
    data = load_task_data(resolved, ClusterCache(cluster, info, progress), overlap=False)
    return bytes(cluster.ray.cloudpickle.dumps((data, info)))


def run_on_node(packed: bytes, job: Job, identity: Json, keep_words: bool) -> RemoteResult:
    """Teach and examine, on a node."""
    data, info = pickle.loads(packed)
    registry, collector = Registry.installed(), _WarningCollector()
    # The driver has checked the data, which this node may not have.
    resolved = resolve(attrs.evolve(job, data=None), registry, collector)
    if resolved.settings != identity["settings"]:
        raise ShowtellError(
            "A node gave this cell other settings than the driver did. Install the same showtell "
            "and plugins on each."
        )
    perceiver = info.create()
    perceiver.progress = collector
    resolved = attrs.evolve(resolved, perceiver=perceiver)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cell.words")
        memory = open_words(path, create=True) if keep_words else registry.memories["ram"].create()
        with memory:
            result = Run(resolved, memory, identity).perform(data)
        return RemoteResult(result, path.read_bytes() if keep_words else None, collector.warnings)


class _WarningCollector(Progress):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)
