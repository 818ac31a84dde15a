"""Your own parts: good photos are taught, and perhaps a few defects, and others are inspected.

A folder with a train.csv and a test.csv, or with MVTec's train and test folders, has a fixed split.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np
from more_itertools import map_reduce, unique_everseen

from core import (
    NO,
    UNLABELLED,
    YES,
    Examples,
    Regions,
    ShowtellError,
    Stage,
    Task,
    TaskContext,
    UsageError,
)
from core.files import file_digest
from core.types import Floats, Json, Object
from plugins.support.labelled_photos import draws_from, read_sides
from plugins.tasks.inspection.exam import InspectionExam
from showtell_lib.sources import Photo, marked_patches, marked_pixels, read_source

GOOD: int | None = 40


@attrs.frozen
class InspectionSettings:
    normal: str | None = None
    """The word of the good photos. By default, the commonest that may be taught."""
    good: int | None = attrs.field(
        default=GOOD, validator=attrs.validators.optional(attrs.validators.ge(1))
    )
    """At most so many good photos are taught. Without a fixed split, at most half of them."""
    defects: int = attrs.field(default=0, validator=attrs.validators.ge(0))
    """The same, of each kind of defect."""
    masks: bool = True
    """Whether the lesson says where its defects are."""
    examined: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.ge(2))
    )


@attrs.frozen(eq=False, kw_only=True)
class PatchExamples(Examples):
    """A row is a photo until it is perceived, and then each of its patches."""

    rows: Sequence[Photo]

    def perceived(self, perceive: Callable[[Sequence[Object]], Floats]) -> Self:
        photos, tables = [*map(Regions.unpack, perceive(self.objects))], []
        for row, regions, labels in zip(self.rows, photos, self.labels, strict=True):
            marked = marked_patches(marked_pixels([row], regions.size), regions.grid)
            tables.append(np.where((marked | ~marked.any())[:, None], labels, UNLABELLED))
        return attrs.evolve(
            self,
            rows=(),
            objects=(),
            labels=np.vstack(tables),
            setting=np.repeat(range(len(tables)), [len(table) for table in tables]),
            percepts=np.vstack([one.features for one in photos]),
        )


class Inspection(Task):
    settings: InspectionSettings

    def provenance(self, context: TaskContext) -> Json:
        if context.data is None:
            return super().provenance(context)
        listing = [[(row.image.name, _word(row)) for row in side] for side in _sides(context)]
        return {**super().provenance(context), **draws_from(listing)}

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        own, random = self.settings, np.random.default_rng(context.seed)
        train, *fixed = ([s[at] for at in random.permutation(len(s))] for s in _sides(context))
        normal = own.normal or Counter(map(_word, train)).most_common(1)[0][0]
        taught = []
        for word, rows in map_reduce(train, _word).items():
            rows = rows if fixed else rows[: len(rows) // 2]
            taught += rows[: own.good if word == normal else own.defects]
        words = [normal, *sorted(set(map(_word, taught)) - {normal})]
        every = unique_everseen([*taught, *(fixed or [train])[0]], lambda r: file_digest(r.image))
        examined = [row for row in every if row not in taught][: own.examined]
        sides = Counter(_word(row) == normal for row in examined)
        if len(sides) < 2 or normal not in map(_word, taught):
            raise ShowtellError(
                f"{context.data} needs photos of {normal!r} to teach, and others with some defects "
                "to examine. Add photos, or set task.normal."
            )
        lesson = PatchExamples(
            words=words,
            normal=normal,
            families={"state": words},
            labels=[[YES if _word(row) == word else NO for word in words] for row in taught],
            objects=[row.image for row in taught],
            rows=taught if own.masks else [attrs.evolve(row, mask=None) for row in taught],
        )
        exam = InspectionExam(
            words=words,
            truth=[[_word(row) == word for word in words] for row in examined],
            objects=[row.image for row in examined],
            rows=examined,
        )
        yield Stage([lesson], [exam])


def _word(row: Photo) -> str:
    return next(iter(row.labels.values()))


def _sides(context: TaskContext) -> list[list[Photo]]:
    if context.data is None:
        raise UsageError("The inspection task needs your photos. Give --data a sheet or a folder.")
    folders = [context.data / name for name in ("train", "test")]
    sources = [*map(read_source, folders)] if all(map(Path.is_dir, folders)) else None
    sources = sources or read_sides(context.data)
    if any(source.has_boxes or list(source.kinds.values()) != ["choice"] for source in sources):
        raise UsageError(f"{context.data} must give each photo one word, and perhaps a mask.")
    rows = ([row for row in source.photos if isinstance(row.image, Path)] for source in sources)
    return [[row for row in side if _word(row)] for side in rows]
