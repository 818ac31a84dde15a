"""Running a plan's cells: skipping those that are done, and going on past those that fail."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import attrs

from benchmarks import provenance
from benchmarks.job import Job, Unfit, as_of, resolve
from benchmarks.results import Result, load_results
from benchmarks.runner import run
from core import Progress, Registry, ShowtellError, UsageError, first_line
from core.files import check_writable, replacing, write_whole
from showtell.words.storage.learners import open_words

UNFINISHED = "unfinished.jsonl"
"""The file that lists the failed and n/a cells of a folder's latest sweep."""


@attrs.frozen
class Cell:
    job: Job
    keep_words: bool = False

    def digest(self, progress: Progress) -> str:
        """By which a sweep knows that it is done. A job that cannot run is refused here."""
        return provenance.digest(resolve(self.job, Registry.installed(), progress).identity)

    def earlier_digest(self, results: Iterable[Result], progress: Progress) -> str | None:
        """That of its result from before a plugin gained a setting, which the cell doesn't set."""
        job = self.job
        for result in results:
            if (result.learner, result.task, result.seed) == (job.learner, job.task, job.seed):
                with suppress(ShowtellError):
                    identity = resolve(job, Registry.installed(), progress).identity
                    if provenance.digest(as_of(identity, result.settings, job)) == result.job:
                        return result.job
        return None

    def run(self, words_path: Path, progress: Progress) -> Result:
        if not self.keep_words:
            return run(self.job, progress=progress)
        with replacing(words_path) as scratch, open_words(scratch, create=True) as memory:
            return run(self.job, memory, progress)


@attrs.frozen
class Unfinished:
    job: Job
    status: Literal["failed", "n/a"]
    why: str


@attrs.frozen
class Sweep:
    results: list[Result]
    """One for each finished cell, in the plan's order, whichever sweep finished it."""
    unfinished: list[Unfinished]
    jobs: Mapping[str, Job] = attrs.field(factory=dict)
    """What was asked for, by a result's `job`."""

    @property
    def failed(self) -> list[Unfinished]:
        return [cell for cell in self.unfinished if cell.status == "failed"]


Outcome: TypeAlias = tuple[str, Result | Exception]
Executor: TypeAlias = Callable[[Mapping[str, Cell], Path, Progress], Iterator[Outcome]]
"""Runs cells, which are keyed by their digests, and yields each outcome as it comes."""


def words_path(folder: Path, digest: str) -> Path:
    """Where a cell with `keep_words` leaves its words."""
    return folder / "words" / f"{digest}.words"


def run_here(cells: Mapping[str, Cell], folder: Path, progress: Progress) -> Iterator[Outcome]:
    for number, (digest, cell) in enumerate(cells.items(), 1):
        progress.note(f"Cell {number} of {len(cells)}")
        try:
            yield digest, cell.run(words_path(folder, digest), progress)
        except Exception as error:
            yield digest, error


def sweep(
    cells: Sequence[Cell], folder: Path, progress: Progress, execute: Executor = run_here
) -> Sweep:
    """Save each cell's result in `folder` as it finishes. A misspelling stops it beforehand."""
    check_writable(folder / UNFINISHED)
    planned, unfinished = _checked(cells, progress)
    done = {result.job: result for result in load_results(folder, progress)}
    for digest in planned.keys() - done.keys():
        if earlier := planned[digest].earlier_digest(done.values(), progress):
            done[digest] = attrs.evolve(done[earlier], job=digest)
    waiting = {
        digest: cell
        for digest, cell in planned.items()
        if digest not in done or (cell.keep_words and not words_path(folder, digest).exists())
    }
    progress.note(f"{len(waiting)} cells to run; {len(planned) - len(waiting)} are already done.")
    _record(unfinished, folder)
    for digest, outcome in execute(waiting, folder, progress):
        if isinstance(outcome, Result):
            done[digest] = done.get(digest) or outcome.save(folder)
        else:
            done.pop(digest, None)
            unfinished.append(_unfinished(waiting[digest].job, outcome, progress))
            _record(unfinished, folder)
    jobs = {digest: cell.job for digest, cell in planned.items()}
    return Sweep([done[digest] for digest in planned if digest in done], unfinished, jobs)


def _checked(cells: Sequence[Cell], progress: Progress) -> tuple[dict[str, Cell], list[Unfinished]]:
    planned: dict[str, Cell] = {}
    unfinished = []
    for cell in cells:
        try:
            digest = cell.digest(progress)
        except Exception as error:
            if isinstance(error, UsageError) and not isinstance(error, Unfit):
                raise
            unfinished.append(_unfinished(cell.job, error, progress))
        else:
            if cell.keep_words or digest not in planned:
                planned[digest] = cell
    return planned, unfinished


def _unfinished(job: Job, error: Exception, progress: Progress) -> Unfinished:
    if isinstance(error, Unfit):
        return Unfinished(job, "n/a", str(error))
    why = str(error) if isinstance(error, ShowtellError) else first_line(error)
    progress.warn(f"{job.learner} on {job.task}, seed {job.seed}, failed. {why}")
    return Unfinished(job, "failed", why)


def _record(unfinished: Sequence[Unfinished], folder: Path) -> None:
    records = ({**attrs.asdict(c.job), "status": c.status, "why": c.why} for c in unfinished)
    if lines := "".join(json.dumps(record, default=str) + "\n" for record in records):
        write_whole(folder / UNFINISHED, lines.encode())
    else:
        (folder / UNFINISHED).unlink(missing_ok=True)
