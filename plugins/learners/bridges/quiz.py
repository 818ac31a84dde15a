"""A bridge that lets a learner of questions learn from examples, by quizzing it on them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from core import (
    ConceptLearner,
    Context,
    Entry,
    Examples,
    Floats,
    Practice,
    Question,
    Thing,
    checked,
)
from core.types import Arrays
from plugins.learners.bridges import BridgeSettings, start_base
from plugins.learners.bridges.pick import picked

YES_OR_NO = (Thing(text="yes"), Thing(text="no"))
VALIDATION_EVERY = 20
"""Of a word's pairs of questions, one in this many is kept to choose checkpoints by."""


@attrs.frozen
class QuizSettings(BridgeSettings):
    base: str = "roberta-c"
    base_settings: dict[str, Any] = attrs.field(factory=dict)
    questions: int = attrs.field(default=5000, validator=attrs.validators.ge(2))
    """The most that a lesson becomes, though every word gets a yes and a no."""


class Quiz(ConceptLearner):
    settings: QuizSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        base, inner = start_base(self.settings, context)
        if not (words := lesson.teachable()):
            return
        practice = _practice(lesson, words, self.settings.questions, context)
        context.progress.note(f"{len(lesson):,} examples became {len(practice):,} questions.")
        with context.memory.transaction():
            base.learn(practice, inner)
            for word in words:
                context.keep(word, {}, lesson.family_of(word))
            asked = np.append(self.artifacts(context)["questions"], len(practice))
            context.memory.state["quiz"] = Entry(arrays={"questions": asked})

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        """How much the base learner prefers yes to no."""
        for word in words:
            context.recall(word)
        base, inner = start_base(self.settings, context)
        questions = [_question(word, percept) for percept in percepts for word in words]
        who = f"The learner {self.settings.base}"
        yes, no = checked(base.answer(questions, inner), (len(questions), 2), who).T
        scores: Floats = (yes - no).reshape(len(percepts), len(words))
        return scores

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        return picked(questions, partial(self.score, context=context), context)

    def artifacts(self, context: Context) -> Arrays:
        """`questions`: how many each lesson became."""
        none = Entry(arrays={"questions": np.empty(0, np.int64)})
        return context.memory.state.get("quiz", none).arrays


def _practice(lesson: Examples, words: Sequence[str], most: int, context: Context) -> Practice:
    """A yes and then a no, again and again, with an equal share of `most` for each word."""
    questions, validation = [], []
    for word in words:
        random = context.random("quiz", word)
        sides = [
            random.permutation(rows) for rows in (lesson.positives(word), lesson.negatives(word))
        ]
        pairs = list(zip(*sides, strict=False))[: max(1, most // (2 * len(words)))]
        for number, pair in enumerate(pairs, 1):
            questions += [_question(word, lesson.percepts[row]) for row in pair]
            validation += [number % VALIDATION_EVERY == 0] * 2
    answers = np.arange(len(questions)) % 2
    return Practice(questions=questions, answers=answers, validation=np.array(validation))


def _question(word: str, percept: Floats) -> Question:
    return Question(
        kind="classify",
        words=(word,),
        text=f"Is this {word}?",
        subject=Thing(percept=percept),
        options=YES_OR_NO,
    )
