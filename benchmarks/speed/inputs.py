"""Made-up inputs for the races. What they show doesn't change any speed."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core import ConceptLearner, Context, Examples, Memory, Registry, label_table
from core.lessons import Lesson
from core.settings import Choice
from core.types import Json


def examples(rows: int, words: int, dim: int) -> Examples:
    """Random features, each of which has a word in each of three families, as in SOLA."""
    names, random = [f"word {number}" for number in range(words)], np.random.default_rng(0)
    families = {f"family {number}": names[number::3] for number in range(3)}
    shown = [random.permutation(np.resize(own, rows)).tolist() for own in families.values()]
    return Examples(
        words=names,
        labels=label_table(names, list(zip(*shown, strict=True))),
        families=families,
        percepts=random.standard_normal((rows, dim), np.float32),
    )


def start(name: str, settings: Json, memory: Memory) -> tuple[ConceptLearner, Context]:
    context = Context(memory=memory, perceiver=Choice("noise"), space={}, device="cpu")
    return context.start_learner(name, settings)


def learn(name: str, settings: Json, *lessons: Lesson) -> Memory:
    """A new memory, after the lessons."""
    memory = Registry.installed().memories["ram"].create()
    learner, context = start(name, settings, memory)
    for lesson in lessons:
        learner.learn(lesson, context)
    return memory


def write_photos(folder: Path, count: int, seed: int = 0, side: int = 640) -> list[Path]:
    """JPEGs, `side` pixels wide and three quarters as high."""
    from PIL import Image

    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        blotches = Image.fromarray(random.integers(0, 256, (30, 40, 3), np.uint8))
        blotches.resize((side, side * 3 // 4)).save(path)
    return paths


def make_new(photos: Sequence[Path]) -> Sequence[Path]:
    """A few bytes after each picture's end keep the feature cache from knowing it."""
    for path in photos:
        with path.open("ab") as photo:
            photo.write(os.urandom(8))
    return photos
