"""The ConceptLearner contract: lessons in, scores out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from core.questions import Question
from core.settings import Configurable
from core.types import Floats


class ConceptLearner(Configurable, ABC):
    """Learns words from lessons, and has `score`, `answer` or both.

    The constructor only stores settings. All that was learned is in `context.memory`, so a new
    process with that memory gives the same scores. Scoring and answering change nothing.

    `context` is a `Context`. That class starts learners, so only a subclass can name it.
    """

    @abstractmethod
    def learn(self, lesson: Any, context: Any) -> None:
        """Learn from a `Lesson` of one of the kinds that the learner's spec takes."""

    def score(self, percepts: Floats, words: Sequence[str], context: Any) -> Floats:
        """float32[percepts, words]: raw scores, higher is better, comparable across words."""
        raise NotImplementedError(f"{type(self).__name__} does not score words")

    def answer(self, questions: Sequence[Question], context: Any) -> Floats:
        """float32[questions, most options]: higher is better. Padding columns are ignored."""
        raise NotImplementedError(f"{type(self).__name__} does not answer questions")
