"""What a learner may do besides scoring and answering. Having the method is enough."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from core.context import Context
from core.lessons import Examples
from core.questions import Question
from core.types import Arrays, Floats


@runtime_checkable
class Imaginer(Protocol):
    def imagine(self, phrases: Sequence[Sequence[str]], context: Context) -> Floats:
        """float32[phrases, dim]: the percept of an object that all of a phrase's words describe."""


@runtime_checkable
class Editor(Protocol):
    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: Context
    ) -> Floats:
        """float32[percepts, dim]: each percept, with its `minus` word exchanged for its `plus`."""


@runtime_checkable
class Explainer(Protocol):
    def explain(self, questions: Sequence[Question], context: Context) -> Sequence[str]:
        """Why each question got its answer. It is saved with the predictions."""


@runtime_checkable
class HasArtifacts(Protocol):
    def artifacts(self, context: Context) -> Arrays:
        """Arrays for figures, which are saved beside a result."""


@runtime_checkable
class Updater(Protocol):
    """For lessons of one family. A few examples must not shift its scores' calibration."""

    def learn_for_updates(self, lesson: Examples, context: Context) -> Arrays:
        """`learn`, and return the statistics that `update` needs, or none if it would not pay."""

    def update(
        self, added: Examples, removed: Examples, statistics: Arrays, context: Context
    ) -> Arrays:
        """Change the kept words as `learn` would, nearly, and return the changed statistics."""
