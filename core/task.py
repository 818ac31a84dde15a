"""The Task contract: stages of lessons, then exams."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import attrs

from core.exams import Exam, Marks
from core.lessons import Lesson, Perceive
from core.progress import Progress
from core.settings import Configurable
from core.types import Device, Floats, Json, Pixels


@attrs.frozen
class Stage:
    """Lessons, then exams. Continual learning is two stages."""

    lessons: Sequence[Lesson]
    exams: Sequence[Exam]
    part: str = ""
    """Stages of one part share a memory. Another part starts from nothing, like another run."""


@attrs.frozen(kw_only=True)
class TaskContext:
    """What a task is given to find or make its data."""

    seed: int = 0
    data: Path | None = None
    """The user's own copy of the data, from `--data`."""
    progress: Progress = attrs.field(factory=Progress)
    prefetch: Callable[[Sequence[Path]], object] = lambda _files: None
    """Call it with files as they are made, and the host may perceive them while others are."""


class Task(Configurable, ABC):
    """A curriculum and its exams."""

    @abstractmethod
    def stages(self, context: TaskContext) -> Iterable[Stage]:
        """The stages in order. Each exam of a task has a name of its own."""

    def plan(self, context: TaskContext) -> Sequence[str]:
        """The slow work that `stages` would do, a sentence a step, to tell the user beforehand."""
        return ()

    def provenance(self, context: TaskContext) -> Json:
        """Where the data comes from: at least a `source`, and any `version` or licence.

        It is asked before `stages`, so it does no slow work.
        """
        return {"source": "local" if context.data else "generated"}

    def metrics(self, marks: Mapping[str, Mapping[str, Marks]]) -> Mapping[str, Marks]:
        """The task's metrics, from the marks of each exam by name. `all` is the headline.

        By default the last exam's marks keep their names, and the others' take a prefix.
        """
        *earlier, last = marks
        prefixed = {
            f"{exam}_{name}": mark for exam in earlier for name, mark in marks[exam].items()
        }
        return {**prefixed, **marks[last]}


@runtime_checkable
class WritesData(Protocol):
    def write_data(self, folder: Path, context: TaskContext) -> None:
        """Write the task's generated data to `folder`, in the layout that `--data` reads."""


@runtime_checkable
class Illustrator(Protocol):
    """A task that can draw percepts, for the `imagine` and `edit` commands."""

    def draw(
        self, percepts: Floats, perceive: Perceive, context: TaskContext, device: Device
    ) -> Pixels:
        """uint8[percepts, height, width, 3]. `perceive` puts objects in the percepts' space."""

    def picture(self, words: Sequence[str], like: Path | None, context: TaskContext) -> Path | None:
        """A true picture of `words`, otherwise like the image `like`; None if that is unknown."""
