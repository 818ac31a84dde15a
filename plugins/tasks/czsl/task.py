"""Teaching attributes and objects from the training pairs, and examining on pairs of both kinds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import attrs
import numpy as np

from core import (
    YES,
    Examples,
    ShowtellError,
    Stage,
    Task,
    TaskContext,
    UsageError,
    WordText,
    label_table,
)
from plugins.tasks.czsl.exam import PairExam
from plugins.tasks.czsl.published_layout import METADATA, Pair, read_images, read_pairs

Labelled = Sequence[tuple[Path, Pair]]


@attrs.frozen
class CzslSettings:
    split: Literal["val", "test"] = "test"
    """The exam. Choose settings on `val`."""
    shots: int | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.ge(1))
    )
    """At most this many photos of each pair are drawn for the lesson, and for the exam."""


class Czsl(Task):
    settings: CzslSettings

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        if (folder := context.data) is None:
            raise UsageError(
                "The czsl task needs MIT-States, UT-Zappos or C-GQA. Give --data its folder."
            )
        split = self.settings.split
        seen = read_pairs(folder, "train")
        pairs = list(dict.fromkeys(seen + read_pairs(folder, split)))
        images = read_images(folder)
        taught = self._drawn(images["train"], seen, context)
        examined = self._drawn(images[split], pairs, context)

        # "orange" may be both, and then the object is "object:orange".
        attributes = {attribute for attribute, _ in pairs}
        words_of = {(a, o): (a, f"object:{o}" if o in attributes else o) for a, o in pairs}
        lesson = _lesson(taught, words_of)
        words = lesson.teachable()
        column = {word: at for at, word in enumerate(words)}
        known = [pair for pair in pairs if all(word in column for word in words_of[pair])]
        number = {pair: at for at, pair in enumerate(pairs)}
        seen_pairs = np.array([number[pair] < len(seen) for pair in known], bool)
        groups = np.array([number[pair] for _, pair in examined])
        if len(set(seen_pairs)) < 2 or len(set(groups < len(seen))) < 2:
            raise ShowtellError(
                f"The {split} split of {folder} needs photos of training pairs, and of other pairs "
                f"of the same words. Check its lists of pairs against {METADATA}."
            )
        if lost := len(pairs) - len(known):
            context.progress.warn(
                f"{lost:,} pairs have a word that is never taught. Their photos count as wrong."
            )
        exam = PairExam(
            words=words,
            objects=[path for path, _ in examined],
            truth=label_table(words, (words_of[pair] for _, pair in examined)) == YES,
            families=lesson.families,
            groups=groups,
            pairs=np.array([[column[word] for word in words_of[pair]] for pair in known]),
            seen_pairs=seen_pairs,
            seen=groups < len(seen),
        )
        yield Stage([lesson], [exam])

    def _drawn(self, images: Labelled, pairs: Sequence[Pair], context: TaskContext) -> Labelled:
        """The photos of these pairs, up to `shots` of each."""
        left = Counter(dict.fromkeys(pairs, self.settings.shots or len(images)))
        rows = []
        for row in np.random.default_rng(context.seed).permutation(len(images)):
            if left[pair := images[row][1]]:
                left[pair] -= 1
                rows.append(row)
        drawn = [images[row] for row in sorted(rows)]
        if missing := [path for path, _ in drawn if not path.is_file()]:
            raise ShowtellError(
                f"{len(missing):,} of the photos in {METADATA} are missing, such as {missing[0]}. "
                "Unpack the set's archive of photos beside that file."
            )
        return drawn


def _lesson(taught: Labelled, words_of: dict[Pair, Pair]) -> Examples:
    shown = [words_of[pair] for _, pair in taught]
    families = {
        family: sorted({words[at] for words in shown})
        for at, family in enumerate(("attribute", "object"))
    }
    words = [*families["attribute"], *families["object"]]
    return Examples(
        words=words,
        labels=label_table(words, shown),
        families=families,
        # UT-Zappos writes "Faux.Leather".
        texts={w: WordText(re.sub(r"[._]", " ", w.removeprefix("object:").lower())) for w in words},
        objects=[path for path, _ in taught],
    )
