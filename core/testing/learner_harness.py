"""Teaching a learner the toy data, and making every request that its spec claims."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from core import (
    ConceptLearner,
    Context,
    Editor,
    Floats,
    Imaginer,
    LearnerSpec,
    Lesson,
    Memory,
    Registry,
    Wraps,
    checked,
)
from core.testing import toy_data
from core.testing.check import PluginUnderTest, Violation, require
from core.types import Json, Modality, Profile

ITEMS = range(-1, len(toy_data.KINDS))
"""Every toy, and the last question, which has more options than the rest."""
MODALITIES: tuple[Modality, ...] = ("table", "image", "text")


class Harness:
    """Each item is one row of a request: a toy to score, a question, a phrase or an edit."""

    def __init__(
        self, spec: LearnerSpec, settings: Json, profile: Profile, memory: Memory | None = None
    ) -> None:
        self.spec = spec
        self.curriculum = toy_data.Curriculum(
            spec.takes, next(m for m in MODALITIES if m in spec.modalities)
        )
        registry = _registry_with(spec)
        shared = Context.of(
            "conformance",
            toy_data.ToyPerceiver(device="cpu"),
            memory or registry.memories["ram"].create(),
            profile=profile,
            asks=tuple(spec.answers),
            registry=registry,
        )
        self.learner, self.context = shared.start_learner(spec.name, settings)
        self.percepts = toy_data.percepts([toy_data.LIGHTS])
        self.questions = self.curriculum.questions()

    @classmethod
    def of(cls, plugin: PluginUnderTest, memory: Memory | None = None) -> "Harness":
        return cls(plugin.spec, plugin.settings, plugin.profile, memory)

    def teach(self, lessons: Sequence[Lesson] | None = None) -> "Harness":
        with self.context.memory.transaction():
            for lesson in lessons or self.curriculum.lessons():
                self.learner.learn(lesson, self.context)
        return self

    def score(self, percepts: Floats, words: Sequence[str]) -> Floats:
        require(self._has("score"), "Its spec answers 'score'. Give the class the method `score`.")
        scores = self.learner.score(percepts, tuple(words), self.context)
        return checked(scores, (len(percepts), len(words)), "`score`")

    def respond(self, items: Sequence[int] = ITEMS) -> dict[str, Floats]:
        """Each request's rows for `items`."""
        return {request: self._respond(request, list(items)) for request in self.spec.answers}

    def _respond(self, request: str, items: list[int]) -> Floats:
        learner, context, shape = self.learner, self.context, (len(items), toy_data.DIM)
        if request == "score":
            return self.score(self.percepts[items], self.curriculum.words)
        if request == "imagine" and isinstance(learner, Imaginer):
            phrases = [toy_data.KINDS[item] for item in items]
            return checked(learner.imagine(phrases, context), shape, "`imagine`")
        if request == "edit" and isinstance(learner, Editor):
            minus, plus = ([toy_data.KINDS[item - back][1] for item in items] for back in (0, 1))
            edited = learner.edit(self.percepts[items], minus, plus, context)
            return checked(edited, shape, "`edit`")
        if not self._has("answer"):
            raise Violation(f"Its spec answers {request!r}. Give the class the method `{request}`.")
        questions = [self.questions[item] for item in items]
        counts = np.array([len(question.options) for question in questions])
        used = np.arange(counts.max()) < counts[:, None]
        given = checked(learner.answer(questions, context), used.shape, "`answer`", used)
        # The padding is ignored, and its width depends on the batch.
        widest = max(len(question.options) for question in self.questions)
        return np.pad(np.where(used, given, 0), ((0, 0), (0, widest - counts.max())))

    def _has(self, method: str) -> bool:
        return getattr(type(self.learner), method) is not getattr(ConceptLearner, method)


def respond_from_file(fields: Json, settings: Json, profile: Profile, path: str) -> Json:
    """What the learner whose spec has these fields says, with only the memory at `path`."""
    with Registry.installed().memories["sqlite"].create(path=Path(path), create=False) as memory:
        wraps = fields["wraps"] and Wraps(**fields["wraps"])
        harness = Harness(LearnerSpec(**{**fields, "wraps": wraps}), settings, profile, memory)
        return {request: rows.tolist() for request, rows in harness.respond().items()}


def _registry_with(spec: LearnerSpec) -> Registry:
    """The installed plugins, and `spec` whether or not it is one of them."""
    installed = (own for catalog in Registry.installed().catalogs.values() for own in catalog)
    others = [own for own in installed if (own.kind, own.name) != (spec.kind, spec.name)]
    return Registry((own.name, partial(lambda given: given, own)) for own in (*others, spec))
