"""Drawing what a words file imagines or edits, beside other learners and the truth."""

import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from benchmarks.drawing.image_grid import ImageGrid
from benchmarks.job import Job, resolve
from benchmarks.runner import ORIGIN
from core import (
    Context,
    Editor,
    Floats,
    Imaginer,
    Memory,
    Progress,
    Registry,
    ShowtellError,
    UsageError,
    Word,
    match,
    read_image,
    unknown_name,
)
from core.task import Illustrator
from core.types import Device, Pixels
from showtell.words.storage.learners import restore_learners, restore_perceiver
from showtell_lib.features.cache import FeatureCache

TEXT_BASELINES = ("clip-zero-shot", "clip-text-finetune")
"""The learners that the SOLA paper draws beside its own."""


@attrs.frozen
class Edit:
    image: Path
    minus: str
    plus: str


class Visualiser:
    """The words of one `run --memory`, with the task that taught them."""

    def __init__(
        self,
        memory: Memory,
        progress: Progress,
        device: Device = "auto",
        beside: Sequence[str] = TEXT_BASELINES,
    ) -> None:
        self.memory, self.progress, self.device = memory, progress, device
        self.registry = Registry.installed()
        self.beside = [self.registry.learners.requested(name) for name in beside]
        advice = "Make one with: run --learner comparative --task sola-compose --memory FILE"
        if (origin := memory.read(*ORIGIN)) is None or not memory.words:
            raise ShowtellError(f"{memory.path} does not hold the words of one run. {advice}")
        job = Job.from_identity(origin.manifest, device)
        resolved = resolve(job, self.registry, progress, stored=True)
        if not isinstance(resolved.task, Illustrator):
            raise ShowtellError(f"The task {job.task} has no way to draw. {advice}")
        self.illustrator: Illustrator = resolved.task
        self.own = restore_learners(memory, device=device)[0]
        if not isinstance(self.own.learner, Imaginer) or not isinstance(self.own.learner, Editor):
            raise ShowtellError(f"{self.own.context.learner.name} cannot imagine or edit. {advice}")
        perceiver = restore_perceiver(Word.read(memory, self.own.words[0]), device, progress)
        self.resolved = attrs.evolve(resolved, perceiver=perceiver)
        self.cache = FeatureCache(perceiver, resolved.perceiver_name)

    def imagine(self, phrases: Sequence[str]) -> ImageGrid:
        """A row for each phrase, such as "red cone"."""
        asked = [self._read(phrase) for phrase in phrases]
        columns = self._draw(lambda learner, context: learner.imagine(asked, context))
        columns["truth"] = [self._truth(words, None) for words in asked]
        return ImageGrid([" ".join(words) for words in asked], columns)

    def edit(self, edits: Sequence[Edit]) -> ImageGrid:
        """A row for each edit."""
        minus, plus = zip(*(self._exchange(edit) for edit in edits), strict=True)
        percepts = self.cache.perceive([edit.image for edit in edits])
        columns = {
            "input": [read_image(edit.image) for edit in edits],
            **self._draw(lambda learner, context: learner.edit(percepts, minus, plus, context)),
            "truth": [self._truth([word], e.image) for word, e in zip(plus, edits, strict=True)],
        }
        rows = [f"- {old}\n+ {new}" for old, new in zip(minus, plus, strict=True)]
        return ImageGrid(rows, columns)

    def picture(self, words: Sequence[str], like: Path | None = None) -> Path | None:
        """The task's own image of `words`."""
        return self.illustrator.picture(words, like, self.resolved.task_context)

    def _draw(self, ask: Callable[[Any, Context], Floats]) -> dict[str, Sequence[Pixels | None]]:
        vectors = {self.own.context.learner.name: ask(self.own.learner, self.own.context)}
        perceiver_spec = self.registry.perceivers[self.resolved.perceiver_name]
        drawing = attrs.evolve(self.resolved.task_spec, asks=("imagine", "edit"))
        for spec in self.beside:
            if (fit := match(spec, drawing, perceiver_spec)).fit != "native":
                self.progress.warn(f"{spec.name} is left out: {fit.why}.")
            elif spec.name not in vectors:
                vectors[spec.name] = ask(*self._taught(spec.name))
        drawn = self.illustrator.draw(
            np.vstack(list(vectors.values())),
            self.cache.perceive,
            self.resolved.task_context,
            self.device,
        )
        return dict(zip(vectors, map(list, np.split(drawn, len(vectors))), strict=True))

    def _taught(self, name: str) -> tuple[Any, Context]:
        """Another learner, after the lessons that the file's own had."""
        shared = self.resolved.context(self.registry.memories["ram"].create())
        learner, context = attrs.evolve(shared, asks=("imagine", "edit")).start_learner(name)
        for stage in self.resolved.task.stages(self.resolved.task_context):
            for lesson in stage.lessons:
                learner.learn(lesson.perceived(self.cache.perceive), context)
        return learner, context

    def _truth(self, words: Sequence[str], like: Path | None) -> Pixels | None:
        return read_image(path) if (path := self.picture(words, like)) else None

    def _read(self, phrase: str) -> list[str]:
        """The known words in a phrase, longest first, so that "torus knot" is one word."""
        known = {tuple(_tokens(word)): word for word in self.own.words}
        tokens, words = _tokens(phrase), []
        while tokens:
            length = next((n for n in range(len(tokens), 0, -1) if tuple(tokens[:n]) in known), 0)
            if length:
                words.append(known[tuple(tokens[:length])])
            elif tokens[0] not in ("a", "an", "the"):
                raise unknown_name("word", tokens[0], self.own.words)
            tokens = tokens[length or 1 :]
        if not words:
            raise UsageError(f"{phrase!r} names no word. Try something like 'red cone'.")
        words = list(dict.fromkeys(words))
        for first, second in itertools.combinations(words, 2):
            if (family := self._family(first)) and family == self._family(second):
                raise UsageError(f"Nothing is both {first} and {second}. Choose one {family}.")
        return words

    def _exchange(self, edit: Edit) -> tuple[str, str]:
        minus, plus = self._read(edit.minus), self._read(edit.plus)
        if len(minus) != 1 or len(plus) != 1 or self._family(minus[0]) != self._family(plus[0]):
            raise UsageError(
                "An edit exchanges one word for another of its family, as in --minus red "
                f"--plus blue, and not {edit.minus!r} for {edit.plus!r}."
            )
        return minus[0], plus[0]

    def _family(self, word: str) -> str | None:
        return Word.read(self.memory, word).family


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
