"""How time and memory grow when the work is ten times its usual size."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeAlias

from benchmarks.job import Job
from benchmarks.runner import run
from benchmarks.speed.inputs import examples, start, write_photos
from benchmarks.speed.processes import Peak, python
from core import Examples, Progress, Registry
from core.types import Json
from showtell.words.storage.learners import open_words
from showtell_lib.features import FeatureCache

FACTOR = 10
ROWS, WORDS, DIM = 6000, 23, 768
LEARNERS: dict[str, Json] = {
    "ridge": {},
    "lda": {},
    "comparative": {"epochs": 1, "blocks": 1, "steps": 10},
    "comparative-margin": {"steps": 10},
}
"""Steps cost the same at any size, so many of them would hide what does grow."""
SUBSET_CONCEPTS = 18
SMALL_ENC = {"model": "cross-encoder/ms-marco-TinyBERT-L2-v2", "epochs": 1, "steps": None}

Work: TypeAlias = Callable[[], object]
"""Only this is timed. Work that is done by another process returns that one's `Peak`."""
Prepare: TypeAlias = Callable[[int, Path], Work]
"""Given a size and a scratch folder."""


def measure(work: str, usual: int, prepare: Prepare, progress: Progress) -> Json:
    """Each size runs in a new process, so that its peak memory, libraries and all, is its own."""
    sizes, laps = (usual, FACTOR * usual), []
    for size in sizes:
        progress.note(f"Measuring {size:,} {work}.")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            laps.append(child.submit(_lap, prepare, usual, size).result())
        progress.note("That took {:.1f} s and {:,.0f} MB.".format(*laps[-1]))
    seconds, megabytes = zip(*laps, strict=True)
    return {"work": work, "sizes": sizes, "seconds": seconds, "megabytes": megabytes}


def _lap(prepare: Prepare, usual: int, size: int) -> tuple[float, float]:
    from resource import RUSAGE_SELF, getrusage

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHOWTELL_CACHE"] = str(Path(scratch, "cache"))
        # A small lap first pays for the imports, which would flatter the ratio.
        for folder, count in (("warm", max(usual // FACTOR, 6)), ("timed", size)):
            Path(scratch, folder).mkdir()
            work = prepare(count, Path(scratch, folder))
            began = time.perf_counter()
            outcome = work()
            seconds = time.perf_counter() - began
    peak = outcome if isinstance(outcome, Peak) else Peak.of(getrusage(RUSAGE_SELF))
    return seconds, peak.megabytes


def _rows(size: int, folder: Path) -> Work:
    lesson, keys = examples(size, WORDS, DIM), [f"{size} {row}" for row in range(size)]
    cache = FeatureCache(Registry.installed().perceivers["table"].create(), "table")

    def work() -> None:
        cache.save(dict(zip(keys, lesson.percepts, strict=True)))
        cache.load(keys)
        _teach(lesson, folder)

    return work


def _words(size: int, folder: Path) -> Work:
    return partial(_teach, examples(ROWS, size, DIM), folder)


def _teach(lesson: Examples, folder: Path) -> None:
    """With each learner: teach a words file, score every row, and export."""
    from exports import export_words

    for name, settings in LEARNERS.items():
        with open_words(folder / f"{name}.words", create=True) as memory:
            learner, context = start(name, settings, memory)
            with memory.transaction():
                learner.learn(lesson, context)
            learner.score(lesson.percepts, lesson.words, context)
            export_words(memory, folder / f"{name}.onnx")


def _concepts(learner: str, settings: Json, practice: float, size: int, _folder: Path) -> Work:
    """A whole run, with all of the concepts in one hierarchy."""
    task = {"subset": 3, "scale": size / SUBSET_CONCEPTS, "practice": practice, "pairs": 0}
    job = Job(learner=learner, task="licon-a", settings={"task": task, "learner": settings})
    return partial(run, job)


def _files(size: int, folder: Path) -> Work:
    """Tagging, with so small a network that the cost is in handling the files."""
    for seed, word in enumerate(("this", "that")):
        write_photos(folder / "taught" / word, 10, seed, side=64)
    write_photos(folder / "new", size, seed=size, side=64)
    small = ("--perceiver=resnet", "--set=perceiver.size=32", "--set=perceiver.fit=squash")
    python("-m", "showtell", "teach", folder / "a.words", folder / "taught", *small)
    return partial(python, "-m", "showtell", "tag", folder / "a.words", folder / "new")


def _cached(size: int, folder: Path) -> Work:
    """`showtell find` over photos that it has seen before."""
    from benchmarks.speed.races.find_and_label import WORDS, searchable

    words, photos = searchable(folder, size)
    command = partial(python, "-m", "showtell", "find", words, WORDS[0], photos)
    command()
    return command


WORKLOADS: dict[str, tuple[str, int, Prepare]] = {
    "rows": ("feature rows", ROWS, _rows),
    "words": ("words", WORDS, _words),
    "compose": ("Licon concepts, compose", 100, partial(_concepts, "compose", {}, 1.0)),
    "enc": ("Licon concepts, enc-rules", 100, partial(_concepts, "enc-rules", SMALL_ENC, 0.1)),
    "files": ("files", 1600, _files),
    "cached": ("cached photos", 100_000, _cached),
}
"""What grows, its usual size, and the work."""
