"""What a Predictor says of a batch of photos, as arrays, and each photo's answer from those."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Floats
from core.types import Flags, Ints
from showtell.words.answers import DIGITS, Answer, DetectedObject
from showtell.words.decisions import Verdict
from showtell.words.decisions.inspector import Inspected
from showtell.words.inference.spots import spots_of
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import Box

UNFAMILIAR_SURENESS = 0.5
"""A photo that no family applies to is as open a question as an even split."""


class Predictor(Protocol):
    """A snapshot of a words file, or an exported model."""

    @property
    def words(self) -> list[str]:
        """In the order of their scores."""

    @property
    def finds_objects(self) -> bool: ...

    @property
    def gives_boxes(self) -> bool:
        """Of objects or of spots. They are in the photo's own pixels, so it may not be shrunk."""

    def answer(self, photos: Iterable[PhotoRef], extractor: FeatureExtractor) -> Iterator[Answer]:
        """One for each photo, in order. A model that holds its perceiver needs no `extractor`."""


@attrs.frozen(eq=False)
class Objects:
    """Where each row is, when the rows are objects and not whole photos."""

    sizes: Sequence[tuple[int, int]]
    """[photos]"""
    starts: Ints
    """[photos + 1] a photo's rows are from its start up to the next one's."""
    boxes: NDArray[Any]
    objectness: Floats
    guessed: Flags
    """Whether the model found it. Otherwise only a label says that it is there."""
    reported: Flags
    """False if a label says that it is no object."""
    certain: Flags
    """Whether a label says that it is one."""

    @cached_property
    def chances(self) -> Floats:
        """That each row is an object, given the labels."""
        return np.where(self.certain, 1, self.objectness * self.reported).astype(np.float32)


@attrs.frozen(eq=False, kw_only=True)
class Predictions:
    """A row for each region that gets words: each whole photo, or each object."""

    words: Sequence[str]
    scores: Floats
    """[rows, words] the model's. An object's include the chance that it is one."""
    present: Flags
    """[rows, words] the answer."""
    unfamiliar: Flags
    guesses: Flags
    """[rows, words] the model's best word of each family, whether or not the family applies."""
    family_of: Mapping[str, str]
    """Of each word that is not defined."""
    objects: Objects | None = None
    inspected: Sequence[Inspected] = ()
    """[rows], where there is a normal word."""
    verdicts: Mapping[str, Verdict] = attrs.field(factory=dict)
    """By family, the model's. Only a snapshot of taught words has them."""
    decided: Mapping[str, Verdict] = attrs.field(factory=dict)
    """The same, with the labels laid over."""
    labelled: Mapping[str, Flags] = attrs.field(factory=dict)
    """By family, the rows that have a label."""
    chances: Floats = attrs.Factory(lambda self: self.scores, takes_self=True)
    """The scores, but with what the labels say taken as certain."""
    waiting: Sequence[str] = ()
    """The words that have labels, but too few to be learned. The model gives them 0."""

    @property
    def sureness(self) -> NDArray[Any]:
        """[rows] the lowest of the model's top probabilities, over the families that apply."""
        lowest = np.full(len(self.scores), np.inf)
        for top in self._tops.values():
            np.minimum(lowest, top, out=lowest)
        return np.where(np.isinf(lowest), UNFAMILIAR_SURENESS, lowest)

    @cached_property
    def _tops(self) -> dict[str, NDArray[Any]]:
        """By family, [rows] the top probability, or infinity where it does not apply."""
        return {
            name: np.where(one.applies[:, 0] > 0, one.chances.max(axis=1), np.inf)
            for name, one in self.verdicts.items()
        }

    def most(self, rows: NDArray[Any]) -> NDArray[Any]:
        """[photos, ...] the highest over each photo's rows, or 0 if it has none."""
        if self.objects is None:
            return rows
        each = [rows[a:b].max(axis=0, initial=0) for a, b in pairwise(self.objects.starts)]
        return np.array(each, rows.dtype)

    @cached_property
    def by_photo(self) -> "Predictions":
        """With a row for each photo. A photo has the words that any of its objects has."""
        if (objects := self.objects) is None:
            return self
        scores = self.most(self.scores * objects.guessed[:, None])
        counted = objects.reported | ~objects.guessed  # A rejected guess gives the photo no word.
        return Predictions(
            words=self.words,
            scores=scores,
            present=self.most(self.present),
            unfamiliar=np.zeros(len(scores), bool),
            guesses=best_of_families(scores, self.words, self.family_of) & (scores > 0),
            family_of=self.family_of,
            labelled={name: self.most(rows & counted) for name, rows in self.labelled.items()},
            chances=self.most(self.chances),
            waiting=self.waiting,
        )

    def answer(self, at: int, photo: PhotoRef) -> Answer:
        """Of the photo at this place in the batch."""
        whole, objects = self.by_photo, self.objects
        present, found = whole.present[at], []
        words = whole._named(present)
        rows = [at]
        if objects:
            rows = [row for row in range(*objects.starts[at : at + 2]) if objects.reported[row]]
            found = [self._object(objects, row) for row in rows]
        tops = {n: min(map(top.item, rows), default=np.inf) for n, top in self._tops.items()}
        answer = Answer(
            photo.given,
            words=words,
            scores=whole._scores(at, words),
            unfamiliar=bool(whole.unfamiliar[at]),
            guesses={self.family_of[word]: word for word in whole._named(whole.guesses[at])},
            labelled=whole._labelled(at),
            objects=sorted(found, key=lambda one: -one.score),
            size=objects.sizes[at] if objects else None,
            chances=dict(zip(words, whole.chances[at][present].tolist(), strict=True)),
            sureness={name: top for name, top in tops.items() if top < np.inf},
            **photo.times,
        )
        if not self.inspected:
            return answer
        return attrs.evolve(answer, **(own := self.inspected[at])._asdict(), spots=spots_of(own))

    def _object(self, objects: Objects, row: int) -> DetectedObject:
        words, box = self._named(present := self.present[row]), objects.boxes[row]
        chances = [round(chance, DIGITS) for chance in self.chances[row][present].tolist()]
        return DetectedObject(
            box=tuple(box.tolist()) if objects.certain[row] else rounded_box(box),
            words=words,
            score=min([round(float(objects.chances[row]), DIGITS), *chances]),
            objectness=round(float(objects.objectness[row]), DIGITS),
            scores={word: round(p, DIGITS) for word, p in self._scores(row, words).items()},
            labelled=self._labelled(row),
            chances=dict(zip(words, chances, strict=True)),
        )

    def _named(self, columns: Flags) -> list[str]:
        return list(compress(self.words, columns.tolist()))

    def _scores(self, row: int, present: Sequence[str]) -> dict[str, float]:
        scores = dict(zip(self.words, self.scores[row].tolist(), strict=True))
        for word in self.waiting:
            if word not in present:
                del scores[word]
        return scores

    def _labelled(self, row: int) -> list[str]:
        return [name for name, rows in self.labelled.items() if rows[row]]


def best_of_families(scores: Floats, words: Sequence[str], family_of: Mapping[str, str]) -> Flags:
    """[rows, words], true for the word of each family that scores highest."""
    best = np.zeros(scores.shape, bool)
    for family in set(family_of.values()):
        if len(own := np.flatnonzero([family_of.get(word) == family for word in words])):
            best[np.arange(len(scores)), own[scores[:, own].argmax(axis=1)]] = True
    return best


def of_raw_scores(raw: Floats, words: Sequence[str], family_of: Mapping[str, str]) -> Predictions:
    """All that raw scores can say. They have no threshold, so a lone word is never present."""
    best = best_of_families(raw, words, family_of)
    return Predictions(
        words=words,
        scores=raw,
        present=best,
        unfamiliar=np.zeros(len(raw), bool),
        guesses=best,
        family_of=family_of,
    )


def rounded_box(box: NDArray[Any]) -> Box:
    x0, y0, x1, y1 = (round(edge, 1) for edge in box.tolist())
    return x0, y0, x1, y1
