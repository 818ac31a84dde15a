"""Work whose size can be turned up. Each function is a `growth.Prepare`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.job import Job
from benchmarks.runner import run
from benchmarks.speed.processes import python
from benchmarks.speed.stock import examples, start, write_photos
from core import Examples, Registry
from core.types import Json
from exports import export_words
from showtell.words.storage.learners import open_words
from showtell_lib.features.cache import FeatureCache

ROWS, WORDS, DIM = 6000, 23, 768
LEARNERS: dict[str, Json] = {
    "ridge": {},
    "lda": {},
    "comparative": {"epochs": 1, "blocks": 1, "steps": 10},
    "comparative-margin": {"steps": 10},
}
"""Steps cost the same at any size, so many of them would hide what does grow."""
SUBSET_CONCEPTS = 18
SMALL_ENCODER = "cross-encoder/ms-marco-TinyBERT-L2-v2"


def rows(size: int, folder: Path) -> Callable[[], object]:
    lesson, keys = examples(size, WORDS, DIM), [f"{size} {row}" for row in range(size)]
    cache = FeatureCache(Registry.installed().perceivers["table"].create(), "table")

    def work() -> None:
        cache.save(dict(zip(keys, lesson.percepts, strict=True)))
        cache.load(keys)
        _teach(lesson, folder)

    return work


def words(size: int, folder: Path) -> Callable[[], object]:
    return partial(_teach, examples(ROWS, size, DIM), folder)


def _teach(lesson: Examples, folder: Path) -> None:
    """With each learner: teach a words file, score every row, and export."""
    for name, settings in LEARNERS.items():
        with open_words(folder / f"{name}.words", create=True) as memory:
            learner, context = start(name, settings, memory)
            with memory.transaction():
                learner.learn(lesson, context)
            learner.score(lesson.percepts, lesson.words, context)
            export_words(memory, folder / f"{name}.onnx")


def composed_concepts(size: int, folder: Path) -> Callable[[], object]:
    return _concepts(size, 1.0, "compose", {})


def boxed_concepts(size: int, folder: Path) -> Callable[[], object]:
    return _concepts(size, 0.1, "enc", {"model": SMALL_ENCODER, "epochs": 1, "steps": None})


def _concepts(size: int, practice: float, learner: str, settings: Json) -> Callable[[], object]:
    """A whole run, with all of the concepts in one hierarchy."""
    task = {"subset": 3, "scale": size / SUBSET_CONCEPTS, "practice": practice, "pairs": 0}
    return partial(
        run, Job(learner=learner, task="licon-a", settings={"task": task, "learner": settings})
    )


def files(size: int, folder: Path) -> Callable[[], object]:
    """Tagging, with so small a network that the cost is in handling the files."""
    for seed, word in enumerate(("this", "that")):
        write_photos(folder / "taught" / word, 10, seed, side=64)
    write_photos(folder / "new", size, seed=size, side=64)
    small = ("--perceiver=resnet", "--set=perceiver.size=32", "--set=perceiver.fit=squash")
    python("-m", "showtell", "teach", folder / "a.words", folder / "taught", *small)
    return partial(python, "-m", "showtell", "tag", folder / "a.words", folder / "new")
