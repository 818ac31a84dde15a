"""Finding objects: every region is scored for every word, and marked by average precision."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import attrs
import numpy as np

from core import Floats, Marks, ScoreExam, evenly_weighted
from core.boxes import (
    MOST_BOXES,
    average_precision,
    inside,
    match_boxes,
    overlaps,
    suppress_overlaps,
)
from core.types import Flags, Ints, Json, Object
from plugins.tasks.boxes.lesson import regions_of


@attrs.frozen(eq=False, kw_only=True)
class BoxExam(ScoreExam):
    """A row is one true box, its object is its photo, and its group is that photo's number."""

    groups: Ints
    boxes: Floats
    labelled: Flags
    """[rows, words]. Where it is false, nothing inside the box counts as wrong."""
    untaught: Mapping[str, Ints]
    """The photos of the objects of each word that the lesson lacks. Such a word gets 0."""
    candidates: Sequence[Floats] = attrs.field()
    """Each photo's boxes that are scored. Until it is perceived, they are the true ones."""

    @candidates.default
    def _true_boxes(self) -> list[Floats]:
        return [self.boxes[self.groups == photo] for photo in np.unique(self.groups)]

    def perceived(self, perceive: Callable[[Sequence[Object]], Floats]) -> tuple[Self, Floats]:
        regions = regions_of(self.objects, self.groups, perceive)
        located = attrs.evolve(self, candidates=[one.boxes for one in regions])
        return located, np.vstack([one.features for one in regions])

    def mark(self, scores: Floats) -> dict[str, Marks]:
        marks = {
            word: self._marks(scores[:, column], column)
            for column, word in enumerate(self.words)
            if self.truth[:, column].any()
        }
        marks |= {word: Marks(np.zeros(len(own)), own) for word, own in self.untaught.items()}
        marks = {"all_word" if word == "all" else word: one for word, one in marks.items()}
        values = np.hstack(evenly_weighted([one.values for one in marks.values()]))
        groups = np.hstack([np.asarray(one.groups) for one in marks.values()])
        return {**marks, "all": Marks(values, groups)}

    def records(self, scores: Floats) -> list[Json]:
        """For each true box, what was said of the candidate nearest to it."""
        nearest = np.vstack(
            [
                own[overlaps(self.boxes[rows], boxes).argmax(axis=1)]
                for rows, boxes, own in self._photos(scores)
            ]
        )
        records = zip(super().records(nearest), self.boxes.tolist(), strict=True)
        return [{**record, "box": box} for record, box in records]

    def _photos(self, scores: Floats) -> Iterator[tuple[Flags, Floats, Floats]]:
        """Each one's rows, its candidates, and their scores."""
        parts = np.split(scores, np.cumsum([len(boxes) for boxes in self.candidates])[:-1])
        for photo, (boxes, own) in enumerate(zip(self.candidates, parts, strict=True)):
            yield self.groups == photo, boxes, own

    def _marks(self, scores: Floats, column: int) -> Marks:
        """One for each true object: the precision at which it is found, or 0.

        They are moved a little, so that their mean is COCO's average over 101 recalls.
        """
        true, vague = self.truth[:, column], ~self.labelled[:, column]
        found: list[tuple[float, bool, int]] = []
        for photo, (rows, boxes, own) in enumerate(self._photos(scores)):
            kept = suppress_overlaps(boxes, own)[:MOST_BOXES]
            hits = match_boxes(boxes[kept], self.boxes[rows & true])
            judged = hits | ~inside(boxes[kept], self.boxes[rows & vague])
            found += [
                (own[k], hit, photo) for k, hit in zip(kept[judged], hits[judged], strict=True)
            ]
        table = np.array(sorted(found, key=lambda one: -one[0])).reshape(-1, 3)
        hits, groups = table[:, 1] > 0, self.groups[true]
        precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
        values = np.zeros(len(groups))
        for photo in np.unique(groups):
            own = precisions[hits & (table[:, 2] == photo)]
            values[np.flatnonzero(groups == photo)[: len(own)]] = own
        average = average_precision(table[:, 0], hits, len(groups))
        return Marks(values - values.mean() + average, groups)
