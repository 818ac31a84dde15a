"""How time and memory grow when the work is ten times its usual size."""

import multiprocessing
import os
import pkgutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeAlias

import attrs

from benchmarks.speed.processes import Peak
from core import Progress

FACTOR = 10

Prepare: TypeAlias = Callable[[int, Path], Callable[[], object]]
"""From a size and a scratch folder to the work itself. Only that is timed. Work that is done
by another process returns that one's `Peak`."""


@attrs.frozen
class Workload:
    work: str
    usual: int
    prepare: str
    """A `Prepare`, as "module:function"."""


@attrs.frozen(kw_only=True)
class Growth:
    work: str
    sizes: tuple[int, int]
    seconds: tuple[float, float]
    megabytes: tuple[float, float]
    """The peak of the whole process, with its libraries."""


WORKLOADS = {
    "rows": Workload("feature rows", 6000, "benchmarks.speed.workloads:rows"),
    "words": Workload("words", 23, "benchmarks.speed.workloads:words"),
    "compose": Workload(
        "Licon concepts, compose", 100, "benchmarks.speed.workloads:composed_concepts"
    ),
    "enc": Workload("Licon concepts, enc", 100, "benchmarks.speed.workloads:boxed_concepts"),
    "files": Workload("files", 1600, "benchmarks.speed.workloads:files"),
    "cached": Workload("cached photos", 100_000, "benchmarks.speed.library:cached_photos"),
}


def measure(workload: Workload, progress: Progress) -> Growth:
    """Each size runs in a new process, so that its peak memory is its own."""
    sizes = workload.usual, FACTOR * workload.usual

    def laps() -> Iterator[tuple[float, float]]:
        for size in sizes:
            progress.note(f"Measuring {size:,} {workload.work}.")
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                seconds, megabytes = child.submit(_lap, workload, size).result()
            progress.note(f"That took {seconds:.1f} s and {megabytes:,.0f} MB.")
            yield seconds, megabytes

    seconds, megabytes = zip(*laps(), strict=True)
    return Growth(work=workload.work, sizes=sizes, seconds=seconds, megabytes=megabytes)


def _lap(workload: Workload, size: int) -> tuple[float, float]:
    from resource import RUSAGE_SELF, getrusage

    prepare: Prepare = pkgutil.resolve_name(workload.prepare)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHOWTELL_CACHE"] = str(Path(scratch, "cache"))
        # A small lap first pays for the imports, which would flatter the ratio.
        for folder, count in (("warm", max(workload.usual // FACTOR, 6)), ("timed", size)):
            Path(scratch, folder).mkdir()
            work = prepare(count, Path(scratch, folder))
            start = time.perf_counter()
            outcome = work()
            seconds = time.perf_counter() - start
    peak = outcome if isinstance(outcome, Peak) else Peak.of(getrusage(RUSAGE_SELF))
    return seconds, peak.megabytes
