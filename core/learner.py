"""The ConceptLearner contract, and the further abilities that a learner may have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from core.questions import Question
from core.settings import Configurable
from core.types import Arrays, Floats

if TYPE_CHECKING:
    from core.context import Context


class ConceptLearner(Configurable, ABC):
    """Learns words from lessons, and has `score`, `answer` or both.

    The constructor only stores settings. All that was learned is in `context.memory`, so a new
    process with that memory gives the same scores. Scoring and answering change nothing.
    """

    @abstractmethod
    def learn(self, lesson: Any, context: "Context") -> None:
        """Learn from a `Lesson` of one of the kinds that the learner's spec takes."""

    def score(self, percepts: Floats, words: Sequence[str], context: "Context") -> Floats:
        """float32[percepts, words]: raw scores, higher is better, comparable across words."""
        raise NotImplementedError(f"{type(self).__name__} does not score words")

    def answer(self, questions: Sequence[Question], context: "Context") -> Floats:
        """float32[questions, most options]: higher is better. Padding columns are ignored."""
        raise NotImplementedError(f"{type(self).__name__} does not answer questions")


@runtime_checkable
class Imaginer(Protocol):
    def imagine(self, phrases: Sequence[Sequence[str]], context: "Context") -> Floats:
        """float32[phrases, dim]: the percept of an object that all of a phrase's words describe."""


@runtime_checkable
class Editor(Protocol):
    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: "Context"
    ) -> Floats:
        """float32[percepts, dim]: each percept, with its `minus` word exchanged for its `plus`."""


@runtime_checkable
class Explainer(Protocol):
    def explain(self, questions: Sequence[Question], context: "Context") -> Sequence[str]:
        """Why each question got its answer. It is saved with the predictions."""


@runtime_checkable
class HasArtifacts(Protocol):
    def artifacts(self, context: "Context") -> Arrays:
        """Arrays for figures, which are saved beside a result."""
