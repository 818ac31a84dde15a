"""`compose`, this project's own learner of definitions, and its bridge for learners of examples.

Each definition is parsed into an expression over attributes and known words. With no `base`, table
rows are judged by those rules alone: that is a solver, which checks the data and learns nothing.
With a `base`, that learner grounds the words in percepts, and all answers come from its scores.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from core import ConceptLearner, Context, Definitions, Floats, Graph, Practice, Question
from plugins.learners.bridges import BridgeSettings, start_base
from plugins.learners.compose.answers import Answerer, Verdict, grounded
from plugins.learners.compose.grounding import Grounding
from plugins.learners.compose.practice_set import PracticeSet
from plugins.support import definitions
from plugins.support.definitions import Knowledge
from showtell_lib.definitions import NOTHING, Expression, Is

DEFAULT_BASE = "ridge"


@attrs.frozen(kw_only=True)
class ComposeSettings:
    base: str = ""
    """A learner of examples. If empty, logic answers what it can, and ridge grounds the rest."""
    base_settings: dict[str, Any] = attrs.field(factory=dict)
    """That learner's settings."""
    strict: bool = True
    """Whether a faulty definition is an error, or a warning and a word that is guessed at."""


class Compose(ConceptLearner):
    settings: ComposeSettings

    def learn(self, lesson: Definitions | Practice, context: Context) -> None:
        self._start_base(context)  # A wrong name or setting is refused before any work.
        with context.memory.transaction():
            if isinstance(lesson, Definitions):
                afresh = any(context.knows(word) for word in lesson.sentences)
                definitions.read(lesson, context, strict=self.settings.strict)
            else:
                afresh = True
                PracticeSet.extend(lesson, context)
            definitions.check(
                context, _domains(PracticeSet.recall(context)), strict=self.settings.strict
            )
            if grounding := self._recall(context)[1]:
                grounding.teach(afresh=afresh)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        most = max((len(question.options) for question in questions), default=0)
        scores = np.zeros((len(questions), most), np.float32)
        for row, verdict in zip(scores, self._verdicts(questions, context), strict=True):
            row[: len(verdict.scores)] = verdict.scores
        return scores

    def explain(self, questions: Sequence[Question], context: Context) -> list[str]:
        return [verdict.reason for verdict in self._verdicts(questions, context)]

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        """Each word's probability. A word without a usable definition gets 0."""
        knowledge, grounding = self._recall(context)
        grounding = grounded(grounding)
        chances = grounding.chances(percepts)
        meanings = _meanings(words, knowledge, context)
        return np.column_stack([grounding.chance(meaning, chances) for meaning in meanings])

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        knowledge, grounding = self._recall(context)
        return grounded(grounding).to_onnx(graph, features, _meanings(words, knowledge, context))

    def _verdicts(self, questions: Sequence[Question], context: Context) -> list[Verdict]:
        return Answerer(questions, *self._recall(context), not self.settings.base).verdicts()

    def _recall(self, context: Context) -> tuple[Knowledge, Grounding | None]:
        practice_set = PracticeSet.recall(context)
        knowledge = Knowledge.recall(context, _domains(practice_set))
        if practice_set is None:
            return knowledge, None
        learns_bases = bool(self.settings.base) or not practice_set.rows
        base = self._start_base(context)
        return knowledge, Grounding(knowledge.lexicon, practice_set, learns_bases, *base, context)

    def _start_base(self, context: Context) -> tuple[ConceptLearner, Context]:
        base = BridgeSettings(self.settings.base or DEFAULT_BASE, self.settings.base_settings)
        return start_base(base, context)


def _domains(practice_set: PracticeSet | None) -> definitions.Domains:
    return practice_set.domains if practice_set else None


def _meanings(words: Sequence[str], knowledge: Knowledge, context: Context) -> list[Expression]:
    for word in words:
        context.recall(word)  # It refuses an unknown word, and suggests a known one.
    return [NOTHING if word in knowledge.unread else Is(word) for word in words]
