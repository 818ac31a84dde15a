"""Your own boxes: some photos are taught, and the objects in the others are to be found.

The learner does all the work, on the perceiver's own boxes. A folder with a train.csv and a
test.csv has a fixed split, which is kept.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from core import (
    UNLABELLED,
    YES,
    ShowtellError,
    Stage,
    Task,
    TaskContext,
    UsageError,
    WordText,
)
from core.files import file_digest
from core.types import Json
from plugins.support.labelled_photos import draws_from, families_of, labels_of, read_sides
from plugins.tasks.boxes.exam import BoxExam
from plugins.tasks.boxes.lesson import BoxExamples
from showtell_lib.sources import Photo, Source

TAUGHT: int | None = 10
_COUNT = attrs.validators.optional(attrs.validators.ge(1))


@attrs.frozen
class BoxesSettings:
    held_out: float = attrs.field(
        default=1 / 3, validator=[attrs.validators.gt(0), attrs.validators.lt(1)]
    )
    """The share of the photos that is kept for the exam, where the split is not fixed."""
    taught: int | None = attrs.field(default=TAUGHT, validator=_COUNT)
    examined: int | None = attrs.field(default=None, validator=_COUNT)
    """At most this many photos are drawn from each side."""
    background: int = attrs.field(default=200, validator=attrs.validators.ge(1))
    """The most regions of a taught photo that are shown as counter-examples."""


class Boxes(Task):
    settings: BoxesSettings

    def provenance(self, context: TaskContext) -> Json:
        if context.data is None:
            return super().provenance(context)
        listing = [
            [
                (Path(str(row.image)).name, row.box, sorted(row.labels.items()))
                for row in side.photos
            ]
            for side in _sources(context)
        ]
        return {**super().provenance(context), **draws_from(listing)}

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        random, seen = np.random.default_rng(context.seed), set[str]()
        train, *fixed = (_photos(source, seen, context) for source in _sources(context))
        train = [train[at] for at in random.permutation(len(train))]
        if fixed:
            test = [fixed[0][at] for at in random.permutation(len(fixed[0]))]
        else:
            held = max(1, round(self.settings.held_out * len(train)))
            test, train = train[:held], train[held:]
        taught, examined = train[: self.settings.taught], test[: self.settings.examined]
        families = _families([row for rows in taught for row in rows])
        words = [word for members in families.values() for word in members]
        table, rows = _rows(examined, families)
        if not (table == YES).any():
            raise ShowtellError(
                f"{context.data} has too few photos for a lesson and an exam: no word of the "
                "taught photos has a box in the others. Add photos, or raise task.taught."
            )
        said = [row.labels.items() for own in examined for row in own]
        untaught = {
            word: rows["groups"][[(name, word) in labels for labels in said]]
            for name, members in _families([row for own in examined for row in own]).items()
            for word in members
            if word not in words
        }
        labelled = table != UNLABELLED
        exam = BoxExam(words=words, truth=table, labelled=labelled, untaught=untaught, **rows)
        table, rows = _rows(taught, families)
        lesson = BoxExamples(
            words=words,
            labels=table,
            families={name: members for name, members in families.items() if len(members) > 1},
            texts={word: WordText(word) for word in words},
            setting=rows.pop("groups"),
            background=self.settings.background,
            **rows,
        )
        yield Stage([lesson], [exam])


def _sources(context: TaskContext) -> list[Source]:
    if context.data is None:
        raise UsageError(
            "The boxes task needs your boxes. Give --data a sheet of them, or COCO, YOLO or VOC."
        )
    sources = read_sides(context.data)
    if not all(source.has_boxes for source in sources):
        raise UsageError(f"{context.data} has no boxes. For whole photos, use --task photos.")
    return sources


def _photos(source: Source, seen: set[str], context: TaskContext) -> list[list[Photo]]:
    """Each photo's rows. A copy of one that was `seen` is left out, lest it be on both sides."""
    for warning in source.warnings:
        context.progress.warn(warning)
    by_file: dict[Path, list[Photo]] = {}
    for row in source.photos:
        if isinstance(row.image, Path):
            by_file.setdefault(row.image, []).append(row)
        else:
            context.progress.warn(f"Left out {row.place or 'a box'}: {row.image}")
    by_content = {file_digest(path): rows for path, rows in by_file.items()}
    photos = [rows for key, rows in by_content.items() if key not in seen]
    seen.update(by_content)
    if copies := len(by_file) - len(photos):
        context.progress.warn(f"Left out {copies:,} copies of other photos.")
    return photos


def _families(rows: Sequence[Photo]) -> dict[str, list[str]]:
    return families_of(rows, sorted({name for row in rows for name in row.labels}))


def _rows(
    photos: Sequence[Sequence[Photo]], families: Mapping[str, Sequence[str]]
) -> tuple[Any, dict[str, Any]]:
    """The labels [rows, words], and each row's photo, its number and its box, or zeros."""
    rows = [(number, own[0].image, row) for number, own in enumerate(photos) for row in own]
    return labels_of([row for *_, row in rows], families), {
        "objects": [image for _, image, _ in rows],
        "groups": np.array([number for number, *_ in rows]),
        "boxes": np.array([row.box or (0, 0, 0, 0) for *_, row in rows], np.float32),
    }
