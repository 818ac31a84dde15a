"""Bringing a memory's words back to life, with the learners and the perceiver that made them."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from core.context import Context
from core.errors import ShowtellError
from core.learner import ConceptLearner
from core.memory import Memory
from core.perceiver import Perceiver, space_difference
from core.progress import Progress
from core.registry import Registry
from core.types import Device, Floats, Json
from core.validation import checked
from core.words import Word

FILE_STORE = "sqlite"


def open_words(path: Path, *, create: bool = False) -> Memory:
    """The memory in a words file."""
    return Registry.installed().memories[FILE_STORE].create(path=path, create=create)


@attrs.frozen
class Restored:
    """A learner, ready to use the words that it learned."""

    learner: ConceptLearner
    context: Context
    words: list[str]


def restore_learners(
    memory: Memory, words: Sequence[str] | None = None, device: Device = "auto"
) -> list[Restored]:
    """The learners of `words` (by default, of all), each with its share of them.

    No perceiver is loaded. All the words must be in one space.
    """
    restored: dict[str, Restored] = {}
    shared = None
    for name in memory.words if words is None else words:
        word = Word.read(memory, name)
        shared = shared or Context(
            memory=memory, perceiver=word.perceiver, space=word.space, device=device
        )
        key = repr(word.learner)
        if key not in restored:
            learner, context = shared.start_learner(word.learner.name, word.learner.settings)
            restored[key] = Restored(learner, context, [])
        restored[key].words.append(name)
    return list(restored.values())


def score_words(memory: Memory, percepts: Floats, words: Sequence[str]) -> Floats:
    """float32[percepts, words]: raw scores, each by the learner that learned the word."""
    scores = np.empty((len(percepts), len(words)), np.float32)
    column = {word: index for index, word in enumerate(words)}
    for part in restore_learners(memory, list(column)) if len(percepts) else ():
        if type(part.learner).score is ConceptLearner.score:
            raise ShowtellError(
                f"{part.context.learner.name} learned these words, and it only answers questions. "
                "To score objects, use words from a learner of examples."
            )
        given = part.learner.score(percepts, part.words, part.context)
        scores[:, [column[word] for word in part.words]] = checked(
            given, (len(percepts), len(part.words)), f"The learner {part.context.learner.name}"
        )
    return scores[:, [column[word] for word in words]]


def restore_perceiver(
    word: Word,
    device: Device = "auto",
    progress: Progress | None = None,
    settings: Json | None = None,
) -> Perceiver:
    """The perceiver of a word's space. `settings` may change its engine, but not that space."""
    spec = Registry.installed().perceivers[word.perceiver.name]
    perceiver = spec.restore(
        word.perceiver.settings, word.space, settings, device=device, progress=progress
    )
    if difference := space_difference(word.space, perceiver.space):
        raise ShowtellError(
            f"These words were learned in another feature space of {spec.name} "
            f"({difference}). Use the weights and settings "
            "that they were learned with, or teach them again in a new file."
        )
    return perceiver
