"""`licon-t`: prose definitions, with a question on each.

The paper's 1,008 questions were never released. These are LogiQA 2.0's questions on definitions,
which come from the same examination. A question's words are its concept and then that concept's
model-labelled topic.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import attrs
import numpy as np

from core import Definitions, Practice, Question, ShowtellError, Stage, Task, TaskContext, Thing
from core.types import Json
from plugins.support.concept_generator.concepts import shuffled, stream
from plugins.tasks.licon import logiqa
from plugins.tasks.licon.logiqa import Language, Problem
from plugins.tasks.licon.metrics import ExamWithBaselines
from plugins.tasks.licon.topics import term_of, topic_of

VERSION = 1
SAME_PASSAGE = 0.5
"""The share of the shorter passage's six-letter runs that makes two passages one."""


@attrs.frozen(kw_only=True)
class TextSettings:
    language: Language = "en"
    """`en` for English, or `zh` for Chinese."""
    scale: float = attrs.field(
        default=1.0, validator=[attrs.validators.gt(0), attrs.validators.le(1)]
    )
    """The share of the training questions that is used."""
    definitions: Literal["given", "withheld"] = "given"
    """A withheld definition of an examined concept is an empty sentence."""
    validation: bool = False
    """Examine the validation concepts in place of the exam's, for choosing settings."""
    mirror: str = logiqa.ADDRESS
    """Where the files are downloaded from, when there is no `--data`."""


@attrs.frozen
class Split:
    train: Sequence[Problem]
    validation: Sequence[Problem]
    exam: Sequence[Problem]


class LiconTexts(Task):
    settings: TextSettings

    def plan(self, context: TaskContext) -> Sequence[str]:
        if context.data or not logiqa.missing(self.settings.language):
            return ()
        return [f"Download LogiQA 2.0 from {logiqa.HOME}, once. Its licence is {logiqa.LICENCE}."]

    def provenance(self, context: TaskContext) -> Json:
        return {
            "source": "reconstruction",
            "version": VERSION,
            "from": "LogiQA 2.0, " + ("a local copy" if context.data else logiqa.REVISION),
            "licence": logiqa.LICENCE,
            "trained_on": "train" if self._path("train", context).is_file() else "dev",
            "examined": "validation" if self.settings.validation else "test",
            "topics": "model-labelled",
        }

    def split(self, context: TaskContext) -> Split:
        """The questions, with no passage on two sides."""
        if context.data is None:
            logiqa.download(self.settings.language, self.settings.mirror, context.progress)
        exam = logiqa.read(self._path("test", context))
        validation = _apart(logiqa.read(self._path("dev", context)), exam)
        if (path := self._path("train", context)).is_file():
            train = _apart(logiqa.read(path), [*exam, *validation])
        else:
            train, validation = _cut(validation, context.seed)
        if self.settings.validation:
            exam, (train, validation) = validation, _cut(train, context.seed)
        if not (train and exam):
            raise ShowtellError(
                f"{path.parent} has too few distinct definitions to train on and examine. "
                "Give --data a folder with LogiQA 2.0's whole files."
            )
        count = max(1, round(len(train) * self.settings.scale))
        return Split(shuffled(train, stream("licon-t", context.seed))[:count], validation, exam)

    def stages(self, context: TaskContext) -> Iterable[Stage]:
        split = self.split(context)
        known = [*split.train, *split.validation]
        names = _names([*known, *split.exam])
        practice = Practice(
            questions=[_question(problem, names) for problem in known],
            answers=np.array([problem.answer for problem in known]),
            validation=np.arange(len(known)) >= len(split.train),
        )
        exam = ExamWithBaselines(
            questions=[_question(problem, names) for problem in split.exam],
            answers=np.array([problem.answer for problem in split.exam]),
            groups=np.unique([names[p.passage] for p in split.exam], return_inverse=True)[1],
        )
        given = self.settings.definitions == "given"
        told = Definitions({names[p.passage]: p.passage for p in known})
        novel = Definitions({names[p.passage]: p.passage if given else "" for p in split.exam})
        return [Stage([told, practice, novel], [exam])]

    def _path(self, split: str, context: TaskContext) -> Path:
        folder = context.data or logiqa.cached_folder()
        return folder / logiqa.file_name(split, self.settings.language)


def _question(problem: Problem, names: Mapping[str, str]) -> Question:
    return Question(
        kind="prose",
        words=(names[problem.passage], topic_of(problem.passage)),
        text=problem.question,
        options=tuple(Thing(text=option, source=option) for option in problem.options),
    )


def _names(problems: Sequence[Problem]) -> dict[str, str]:
    """A name for each passage's concept: its term, numbered if need be."""
    names: dict[str, str] = {}
    taken = {topic_of(problem.passage) for problem in problems} | {"concept"}
    for passage in dict.fromkeys(problem.passage for problem in problems):
        name = term = term_of(passage) or "concept"
        number = 1
        while name in taken:
            name, number = f"{term} {number}", number + 1
        taken.add(name)
        names[passage] = name
    return names


def _cut(problems: Sequence[Problem], seed: int) -> tuple[list[Problem], list[Problem]]:
    """Four fifths to train on, and a fifth to validate on."""
    kept = shuffled(problems, stream("licon-t", seed, "validation"))[: len(problems) // 5]
    return _apart(problems, kept), kept


def _apart(problems: Sequence[Problem], held_out: Sequence[Problem]) -> list[Problem]:
    """The problems that share neither a term nor a passage, even reworded, with any held out."""

    def runs(problem: Problem) -> set[str]:
        letters = re.sub(r"\W", "", problem.passage.lower())
        return {letters[at : at + 6] for at in range(max(1, len(letters) - 5))}

    terms = {term_of(problem.passage) for problem in held_out} - {None}
    others = [runs(problem) for problem in held_out]
    return [
        problem
        for problem, own in zip(problems, map(runs, problems), strict=True)
        if term_of(problem.passage) not in terms
        and all(len(own & other) < SAME_PASSAGE * min(len(own), len(other)) for other in others)
    ]
