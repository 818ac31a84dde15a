"""Draws of the `photos` task, as the labels that a user would give to `teach` and to `check`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import UNLABELLED, YES, Registry, TaskContext
from core.types import Json
from showtell_lib.sources import NONE, Kind, Photo, Source


@attrs.frozen(eq=False)
class Draw:
    families: Mapping[str, Sequence[str]]
    lesson: Source
    exam: Source

    @classmethod
    def of(cls, data: Path, settings: Json, seed: int) -> Self:
        task = Registry.installed().tasks["photos"].create(settings)
        (stage,) = task.stages(TaskContext(data=data, seed=seed))
        lesson: Any = stage.lessons[0]
        exam: Any = stage.exams[0]
        answers = np.where(exam.labelled, exam.truth, UNLABELLED)
        return cls(
            exam.families,
            _source(exam.families, lesson.objects, lesson.labels),
            _source(exam.families, exam.objects, answers),
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        def source(old: Source) -> Source:
            photos = [
                Photo(photo.image, {f: names.get(word, word) for f, word in photo.labels.items()})
                for photo in old.photos
            ]
            return Source(old.kinds, photos)

        families = {f: [names.get(w, w) for w in words] for f, words in self.families.items()}
        return type(self)(families, source(self.lesson), source(self.exam))

    @property
    def choices(self) -> list[Sequence[str]]:
        """The words of each family that has several."""
        return [words for words in self.families.values() if len(words) > 1]


def images(source: Source) -> list[Path]:
    return [photo.image for photo in source.photos]


def _source(
    families: Mapping[str, Sequence[str]], objects: Sequence[Any], table: NDArray[Any]
) -> Source:
    """`table` is [objects, words], with the words in their families' order."""
    kinds: dict[str, Kind] = {
        name: "yes/no" if list(words) == [name] else "choice" for name, words in families.items()
    }
    columns = [(name, word) for name, words in families.items() for word in words]
    photos = []
    for image, row in zip(objects, table, strict=True):
        cells = list(zip(columns, row, strict=True))
        labels = {name: NONE for (name, _), cell in cells if cell != UNLABELLED}
        labels |= {name: word for (name, word), cell in cells if cell == YES}
        photos.append(Photo(image, labels))
    return Source(kinds, photos)
