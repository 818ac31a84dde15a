"""The executor that gives a sweep's cells to Ray."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from benchmarks import provenance
from benchmarks.cluster.remote_run import RemoteResult, pack, run_on_node
from benchmarks.job import ResolvedJob, resolve
from benchmarks.sweep import Cell, Executor, Outcome, words_path
from core import Progress, Registry, ShowtellError
from core.files import write_whole
from showtell_lib.features.cluster import Cluster, connect


def on_ray(address: str) -> Executor:
    """`address` is `local`, or the head node's HOST:PORT."""
    return partial(_execute, address)


def _execute(
    address: str, cells: Mapping[str, Cell], folder: Path, progress: Progress
) -> Iterator[Outcome]:
    if not cells:
        return
    with connect(address, progress) as cluster:
        outcomes = _Scheduler(cluster, cells, folder, progress).outcomes()
        for number, (digest, outcome) in enumerate(outcomes, 1):
            job = cells[digest].job
            progress.note(f"Cell {number} of {len(cells)} ended: {job.learner} on {job.task}.")
            yield digest, outcome


@attrs.frozen
class _Scheduler:
    cluster: Cluster
    cells: Mapping[str, Cell]
    folder: Path
    progress: Progress
    running: dict[Any, str] = attrs.field(factory=dict)
    """Each task's cell, by its digest."""

    def outcomes(self) -> Iterator[Outcome]:
        for group in self._groups():
            try:
                packed = pack(next(iter(group.values())), self.cluster, self.progress)
            except Exception as error:
                yield from ((digest, error) for digest in group)
                continue
            self._submit(group, self.cluster.ray.put(packed))
            # The next group's data may take long, so what is finished is saved first.
            yield from self._collect(wait=False)
        while self.running:
            yield from self._collect(wait=True)

    def _groups(self) -> list[dict[str, ResolvedJob]]:
        """The cells that differ only in their learners, and so share their data and features."""
        groups: dict[str, dict[str, ResolvedJob]] = {}
        for digest, cell in self.cells.items():
            resolved = resolve(cell.job, Registry.installed(), self.progress)
            settings = [resolved.settings[owner] for owner in ("task", "perceiver")]
            shared = {**resolved.identity, "learner": None, "settings": settings}
            groups.setdefault(provenance.digest([shared, cell.job.device]), {})[digest] = resolved
        return list(groups.values())

    def _submit(self, group: Mapping[str, ResolvedJob], packed: Any) -> None:
        for digest, resolved in group.items():
            job, keep_words = resolved.job, self.cells[digest].keep_words
            task = self.cluster.submit(
                job.device, run_on_node, packed, job, resolved.identity, keep_words
            )
            self.running[task] = digest

    def _collect(self, *, wait: bool) -> Iterator[Outcome]:
        for task in self.cluster.finished(list(self.running), wait=wait):
            digest = self.running.pop(task)
            try:
                returned: RemoteResult = self.cluster.outcome(task)
                if returned.words is not None:
                    write_whole(words_path(self.folder, digest), returned.words)
            except ShowtellError as error:
                yield digest, error
            else:
                for warning in returned.warnings:
                    self.progress.warn(warning)
                yield digest, returned.result
