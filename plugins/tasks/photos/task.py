"""Your own labelled photos, examined on combinations of words that were never taught.

Photos with the same words are often near copies, so a random split flatters every learner. Where
the labels have too few combinations to hold any out, as with one family, photos are held out.
A folder with a train.csv and a test.csv has a fixed split, which is kept.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from core import (
    UNLABELLED,
    YES,
    Examples,
    Floats,
    Marks,
    ScoreExam,
    ShowtellError,
    Stage,
    Task,
    TaskContext,
    UsageError,
    WordText,
)
from core.files import file_digest
from core.types import Flags, Json
from plugins.support.labelled_photos import draws_from, families_of, labels_of, read_sides
from showtell_lib.sources import Photo, Source

FEWEST_TAUGHT = 3
_COUNT = attrs.validators.optional(attrs.validators.ge(1))


@attrs.frozen
class PhotosSettings:
    held_out: float = attrs.field(
        default=1 / 3, validator=[attrs.validators.gt(0), attrs.validators.lt(1)]
    )
    """The share of the combinations that is kept for the exam."""
    taught: int | None = attrs.field(default=None, validator=_COUNT)
    """At most this many photos are drawn for the lesson."""
    examined: int | None = attrs.field(default=None, validator=_COUNT)
    """At most this many photos are drawn for the exam."""
    shots: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.ge(0))
    )
    """Photos drawn for each word, in place of `taught`. With 0, a lesson holds only the names."""
    family: str | None = None
    """The name of a folder's family, or the one column of a sheet to use."""


@attrs.frozen(eq=False, kw_only=True)
class PhotoExam(ScoreExam):
    """Each family answers with its best word.

    Raw scores have no threshold, so a yes/no word goes to as many photos as truly have it.
    """

    truth: Flags
    labelled: Flags
    """Both are [objects, words]."""

    def choose(self, scores: Floats) -> Flags:
        named = np.zeros(scores.shape, bool)
        for members in self.families.values():
            columns = np.flatnonzero(np.isin(self.words, members))
            rows = np.flatnonzero(self.labelled[:, columns[0]])
            own = scores[np.ix_(rows, columns)]
            if len(columns) > 1:
                named[rows, columns[own.argmax(axis=1)]] = True
            else:
                best = np.argsort(-own[:, 0], kind="stable")[: self.truth[:, columns].sum()]
                named[rows[best], columns[0]] = True
        return named

    def mark(self, scores: Floats) -> dict[str, Marks]:
        wrong = self.choose(scores) != self.truth
        marks = {}
        for family, members in self.families.items():
            columns = np.isin(self.words, members)
            if (asked := self.labelled[:, columns].any(axis=1)).any():
                right = Marks(~wrong[:, columns].any(axis=1), self.groups)
                marks["all_family" if family == "all" else family] = right.where(np.asarray(asked))
        return {**marks, "all": Marks(~wrong.any(axis=1), self.groups)}

    def records(self, scores: Floats) -> list[Json]:
        rights = self.mark(scores)["all"].values
        records = zip(super().records(scores), rights, strict=True)
        return [{**record, "right": bool(right)} for record, right in records]


class Photos(Task):
    settings: PhotosSettings

    def provenance(self, context: TaskContext) -> Json:
        if context.data is None:
            return super().provenance(context)
        listing = [
            [(_stamp(photo.image), sorted(photo.labels.items())) for photo in source.photos]
            for source in self._sources(context)
        ]
        return {**super().provenance(context), **draws_from(listing)}

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        source, *fixed = self._sources(context)
        for warning in (warning for side in (source, *fixed) for warning in side.warnings):
            context.progress.warn(warning)
        photos = _distinct([source, *fixed], context)
        random = np.random.default_rng(context.seed)
        if fixed:
            groups = np.arange(len(photos))
            train = {id(photo) for photo in source.photos}
            held = np.array([id(photo) not in train for photo in photos])
        else:
            groups, held = self._split(photos, random, context)
        if (shots := self.settings.shots) is None:
            taught = _draw(photos, np.flatnonzero(~held), self.settings.taught, random)
        else:
            taught = _draw_shots(photos, np.flatnonzero(~held), shots, random)
        examined = np.sort(random.permutation(np.flatnonzero(held))[: self.settings.examined])

        named = np.flatnonzero(~held) if shots == 0 else taught
        families = _families(source, [photos[row] for row in named])
        words = [word for members in families.values() for word in members]
        table = labels_of(photos, families)
        labelled = table != UNLABELLED
        for members in families.values():
            if len(members) > 1:  # A best word is no answer for a photo that has none of them.
                columns = np.isin(words, members)
                labelled[:, columns] &= (table[:, columns] == YES).any(axis=1, keepdims=True)
        if not len(examined := examined[labelled[examined].any(axis=1)]):
            raise ShowtellError(
                f"{context.data} has too few photos for a lesson and an exam. Give at least two "
                f"words (or a word and its counter-examples) {FEWEST_TAUGHT + 1} photos each."
            )
        lesson = Examples(
            words=words,
            labels=table[taught],
            families={name: members for name, members in families.items() if len(members) > 1},
            texts={
                word: WordText(word, "" if name == word else name)
                for name, members in families.items()
                for word in members
            },
            objects=[photos[row].image for row in taught],
        )
        exam = PhotoExam(
            words=words,
            objects=[photos[row].image for row in examined],
            truth=table[examined] == YES,
            labelled=labelled[examined],
            families=families,
            groups=groups[examined],
        )
        yield Stage([lesson], [exam])

    def _split(
        self, photos: Sequence[Photo], random: np.random.Generator, context: TaskContext
    ) -> tuple[NDArray[np.int64], Flags]:
        """Each photo's group of near copies, and whether it is held out."""
        combinations = [tuple(sorted(photo.labels.items())) for photo in photos]
        numbers = {key: number for number, key in enumerate(sorted(set(combinations)))}
        groups = np.array([numbers[key] for key in combinations])
        held = _hold_out(photos, groups, self.settings.held_out, random)
        if not held.any():
            context.progress.note("No combination of words can be spared, so photos are held out.")
            groups = np.arange(len(photos))
            held = _hold_out(photos, groups, self.settings.held_out, random)
        return groups, held

    def _sources(self, context: TaskContext) -> list[Source]:
        if context.data is None:
            raise UsageError(
                "The photos task needs your photos. Give --data a sheet, or a folder of folders "
                "(`showtell samples DIR` draws some)."
            )
        sources = read_sides(context.data, self.settings.family)
        if any(source.has_boxes for source in sources):
            raise UsageError(f"{context.data} labels objects, not whole photos. Use --task boxes.")
        return sources


def _stamp(image: object) -> tuple[str, int] | None:
    return (image.name, image.stat().st_size) if isinstance(image, Path) else None


def _distinct(sources: Sequence[Source], context: TaskContext) -> list[Photo]:
    """Each file's content once, as a copy could be on both sides of the split."""
    photos: dict[str, Photo] = {}
    given = [photo for source in sources for photo in source.photos]
    for photo in given:
        if not isinstance(photo.image, Path):
            place = f" ({photo.place} of {context.data})" if photo.place else ""
            raise ShowtellError(f"{photo.image}{place} Mend or remove it, to benchmark the rest.")
        photos.setdefault(file_digest(photo.image), photo)
    if copies := len(given) - len(photos):
        context.progress.warn(f"Left out {copies:,} copies of other photos.")
    return list(photos.values())


def _hold_out(
    photos: Sequence[Photo], groups: NDArray[np.int64], share: float, random: np.random.Generator
) -> Flags:
    """Whole groups, as long as each of their labels keeps enough photos to be taught."""
    left = Counter(label for photo in photos for label in photo.labels.items())
    held = np.zeros(len(photos), bool)
    wanted = max(1, round(share * (groups.max() + 1)))
    for group in random.permutation(groups.max() + 1):
        rows = np.flatnonzero(groups == group).tolist()
        taken = Counter(label for row in rows for label in photos[row].labels.items())
        if wanted and all(left[label] - count >= FEWEST_TAUGHT for label, count in taken.items()):
            left -= taken
            held[rows] = True
            wanted -= 1
    return held


def _draw(
    photos: Sequence[Photo], rows: NDArray[np.intp], most: int | None, random: np.random.Generator
) -> NDArray[np.intp]:
    """`most` of the rows at random, drawn again while a label comes up short."""
    available = Counter(label for row in rows for label in photos[row].labels.items())
    for _ in range(1000):
        drawn = random.permutation(rows)[:most]
        counts = Counter(label for row in drawn for label in photos[row].labels.items())
        if all(counts[label] >= min(FEWEST_TAUGHT, total) for label, total in available.items()):
            return np.sort(drawn)
    raise UsageError(
        f"A draw of {most} photos leaves some word with under {FEWEST_TAUGHT}. Raise task.taught."
    )


def _draw_shots(
    photos: Sequence[Photo], rows: NDArray[np.intp], shots: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """`shots` of each label, or all that it has. With several families, some labels get more."""
    counts: Counter[tuple[str, str]] = Counter()
    drawn = []
    for row in random.permutation(rows):
        if any(counts[label] < shots for label in photos[row].labels.items()):
            counts.update(photos[row].labels.items())
            drawn.append(row)
    return np.sort(np.array(drawn, np.intp))


def _families(source: Source, taught: Sequence[Photo]) -> dict[str, list[str]]:
    """The words that the lesson can teach."""
    shown = Counter(name for name, _ in {pair for photo in taught for pair in photo.labels.items()})
    return families_of(taught, [name for name in source.kinds if shown[name] > 1])
