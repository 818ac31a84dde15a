"""Draws of the `photos` task, given to `teach` and to `check` as a user gives them: in a sheet."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from benchmarks.studies.trials import Trial
from core import UNLABELLED, YES, Registry, TaskContext
from showtell import ReadOptions, Vocabulary
from showtell_lib.sources import NONE

Labels: TypeAlias = Mapping[Path, Mapping[str, str]]
"""Each photo's word, or NONE, in the families that it is labelled for."""


@attrs.frozen(eq=False)
class Draw:
    families: Mapping[str, Sequence[str]]
    lesson: Labels
    exam: Labels

    @classmethod
    def of(cls, trial: Trial, subject: int = 0) -> Self:
        task = Registry.installed().tasks["photos"].create(trial.job.settings["task"])
        (stage,) = task.stages(TaskContext(data=trial.subjects[subject], seed=trial.job.seed))
        lesson: Any = stage.lessons[0]
        exam: Any = stage.exams[0]
        answers = np.where(exam.labelled, exam.truth, UNLABELLED)
        return cls(
            exam.families,
            _labels(exam.families, lesson.objects, lesson.labels),
            _labels(exam.families, exam.objects, answers),
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        lesson, exam = (
            {photo: {f: names.get(w, w) for f, w in said.items()} for photo, said in side.items()}
            for side in (self.lesson, self.exam)
        )
        families = {f: [names.get(w, w) for w in words] for f, words in self.families.items()}
        return type(self)(families, lesson, exam)

    def teach(self, words: Vocabulary, learner: str | None = None) -> None:
        """The lesson or, if it has no photos, the words' names."""
        if self.lesson:
            words.teach(**self._sheet(self.lesson, words), learner=learner)
        else:
            for name, members in self.families.items():
                words.tell(*members, family=name)

    def check(self, words: Vocabulary) -> Any:
        return words.check(**self._sheet(self.exam, words))

    def _sheet(self, labels: Labels, words: Vocabulary) -> dict[str, Any]:
        """A sheet beside the words file, and options that leave nothing to be guessed."""
        names = tuple(self.families)
        choices = tuple(name for name in names if list(self.families[name]) != [name])
        with (path := words.path.with_suffix(".csv")).open(
            "w", newline="", encoding="utf-8"
        ) as file:
            sheet = csv.DictWriter(file, ["photo's path", *names])
            sheet.writeheader()
            for photo, said in labels.items():
                cells = {
                    f: (w or "none") if f in choices else ("yes" if w else "no")
                    for f, w in said.items()
                }
                sheet.writerow({"photo's path": photo, **cells})
        read = ReadOptions(columns=names, choice=choices, missing=(), one_hot=False, boxes="none")
        return {"source": path, "read": read}


def _labels(
    families: Mapping[str, Sequence[str]], photos: Sequence[Path], table: NDArray[Any]
) -> Labels:
    """`table` is [photos, words], with the words in their families' order."""
    columns = [(name, word) for name, words in families.items() for word in words]
    labels = {}
    for photo, row in zip(photos, table, strict=True):
        cells = list(zip(columns, row, strict=True))
        said = {name: NONE for (name, _), cell in cells if cell != UNLABELLED}
        labels[photo.absolute()] = said | {
            name: word for (name, word), cell in cells if cell == YES
        }
    return labels
