"""Made-up inputs for the races. What they show doesn't change any speed."""

from pathlib import Path

import numpy as np
from PIL import Image

from core import ConceptLearner, Context, Examples, Memory, Registry
from core.lessons import Lesson
from core.settings import Choice
from core.types import Json


def examples(rows: int, words: int, dim: int) -> Examples:
    """Random features, each of which has one of the words."""
    return Examples(
        words=[f"word {number}" for number in range(words)],
        labels=np.eye(words)[np.arange(rows) % words],
        percepts=np.random.default_rng(0).standard_normal((rows, dim), np.float32),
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
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        blotches = Image.fromarray(random.integers(0, 256, (30, 40, 3), np.uint8))
        blotches.resize((side, side * 3 // 4)).save(path)
    return paths
