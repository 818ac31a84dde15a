"""The executor that gives a sweep's cells to Ray."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from benchmarks import provenance
from benchmarks.cluster.joining import Cluster, joined
from benchmarks.cluster.shipping import Returned, pack, sit
from benchmarks.job import Cast, cast
from benchmarks.plan import Cell
from benchmarks.sweep import Executor, Outcome, words_path
from core import Progress, Registry, ShowtellError
from core.files import write_whole


def on_ray(address: str) -> Executor:
    """`address` is `local`, or the head node's HOST:PORT."""
    return partial(_execute, address)


def _execute(
    address: str, cells: Mapping[str, Cell], folder: Path, progress: Progress
) -> Iterator[Outcome]:
    if not cells:
        return
    with joined(address, progress) as cluster:
        outcomes = _Dispatch(cluster, cells, folder, progress).outcomes()
        for number, (digest, outcome) in enumerate(outcomes, 1):
            job = cells[digest].job
            progress.note(f"Cell {number} of {len(cells)} ended: {job.learner} on {job.task}.")
            yield digest, outcome


@attrs.frozen
class _Dispatch:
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

    def _groups(self) -> list[dict[str, Cast]]:
        """The cells that differ only in their learners, and so share their data and features."""
        groups: dict[str, dict[str, Cast]] = {}
        for digest, cell in self.cells.items():
            prepared = cast(cell.job, Registry.installed(), self.progress)
            settings = [prepared.settings[owner] for owner in ("task", "perceiver")]
            shared = {**prepared.identity, "learner": None, "settings": settings}
            groups.setdefault(provenance.digest([shared, cell.job.device]), {})[digest] = prepared
        return list(groups.values())

    def _submit(self, group: Mapping[str, Cast], shipment: Any) -> None:
        for digest, prepared in group.items():
            job, keep_words = prepared.job, self.cells[digest].keep_words
            task = self.cluster.submit(
                job.device, sit, shipment, job, prepared.identity, keep_words
            )
            self.running[task] = digest

    def _collect(self, *, wait: bool) -> Iterator[Outcome]:
        for task in self.cluster.finished(list(self.running), wait=wait):
            digest = self.running.pop(task)
            try:
                returned: Returned = self.cluster.outcome(task)
                if returned.words is not None:
                    write_whole(words_path(self.folder, digest), returned.words)
            except ShowtellError as error:
                yield digest, error
            else:
                for warning in returned.warnings:
                    self.progress.warn(warning)
                yield digest, returned.result
