"""What cross-validation says of a family: its words' quality and thresholds, and its mistakes.

Labels that were given in review count in no figure. An accepted guess agrees with the model whether
or not it is true, and the corrections, without those, are nothing but its mistakes.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core.types import Flags, Ints, Json
from showtell.words.decisions.operators import InNumpy
from showtell.words.decisions.thresholds import Curve, choose, decide
from showtell.words.results import FamilyQuality, Quality, Threshold
from showtell.words.storage.records import FEWEST_PHOTOS, Family
from showtell_lib.sources import NONE

SUSPECTS_KEPT = 10
ROUNDS = 3
FEWEST_COMPARED = 5
"""Of each of two words, before they are said to be confused."""
TOLD_APART = 0.7
"""The share of two words' photos that must score higher for their own. Chance gives 0.5."""
MOST_FOR_SUSPECT = 0.05
"""A label that the model finds likelier than this is nearly always true, on a hard photo."""


@attrs.frozen(eq=False)
class OutOfFold:
    """What a family says of each of its examples when that one is left out."""

    family: Family
    keys: Sequence[str]
    truth: Ints
    """[examples] each label's place among the words. One past them is none of them."""
    chances: NDArray[Any]
    """[examples, words + 1]"""
    groups: Ints
    """[examples] near copies have one number."""
    reviewed: Flags

    @cached_property
    def thresholds(self) -> dict[str, float]:
        return {word: threshold for word, (threshold, _) in self._chosen.items() if threshold}

    @property
    def cells(self) -> dict[tuple[str, str], list[str]]:
        """The examples' ids, by label and answer."""
        cells = defaultdict(list)
        answers = self._answers(self.thresholds)
        for key, label, answer in zip(self.keys, self.truth, answers, strict=True):
            cells[self._names[label], self._names[answer]].append(key)
        return dict(cells)

    @property
    def suspects(self) -> list[tuple[str, str, str, float]]:
        """Each id, its label, a likelier one and that one's probability, the most doubted first.

        The model's doubt counts only between two words whose other photos it mostly gets right.
        """
        best, chances, names = self.chances.argmax(axis=1), self.chances, self._names
        # As if each photo that is doubted had not been there.
        wins, photos = self._wins(np.ones(len(best), bool))
        trusted = (wins >= TOLD_APART * (photos - 1)) & (photos >= FEWEST_PHOTOS)
        trusted &= ~self._confused & ~np.eye(len(names), dtype=bool)
        own = chances[range(len(best)), self.truth]
        return [
            (self.keys[row], names[self.truth[row]], names[best[row]], round(chances[row].max(), 4))
            for row in own.argsort(kind="stable")
            if trusted[self.truth[row], best[row]]
            and own[row] < MOST_FOR_SUSPECT
            and chances[row].max() > 0.5
        ]

    @property
    def whole(self) -> FamilyQuality:
        truth, names = self.truth[self._measured], self._names
        right, counts = self._answers(self.thresholds)[self._measured] == truth, np.bincount(truth)
        enough = np.count_nonzero(counts) > 1
        pairs = np.argwhere(np.triu(self._confused)).tolist()
        return FamilyQuality(
            measured=len(truth),
            accuracy=round(float(right.mean()), 4) if enough else None,
            commonest=names[counts.argmax()] if enough else None,
            baseline=round(int(counts.max()) / len(truth), 4) if enough else None,
            reviewed=int(self.reviewed.sum()),
            confused=[[names[first], names[second]] for first, second in pairs],
        )

    def curve(self, word: str) -> Curve:
        column, rows = self.family.words.index(word), ~self.reviewed
        return Curve.of(self.chances[rows, column], self.truth[rows] == column)

    def summary(self) -> Json:
        """What is stored."""
        words = self.family.words
        now, before = self._qualities(self.thresholds), self._qualities({})
        thresholds = {
            word: Threshold(*self.family.targets[word], threshold, promised, before[word])
            for word, (threshold, promised) in self._chosen.items()
        }
        return {
            "words": {word: attrs.asdict(now[word]) for word in words},
            "family": attrs.asdict(self.whole),
            "counts": dict(sorted(self.family.counts.items())),
            "suspects": self.suspects[:SUSPECTS_KEPT],
            "thresholds": {word: attrs.asdict(one) for word, one in thresholds.items()},
        }

    @cached_property
    def _chosen(self) -> dict[str, tuple[float, bool]]:
        words, targets = self.family.words, self.family.targets
        columns = {word: column for column, word in enumerate(words) if word in targets}
        chosen: dict[str, tuple[float, bool]] = {}
        # A photo that reaches two thresholds goes to the likelier word, so each is chosen in turn
        # among the photos that the others leave to it.
        for word in [*columns] * (ROUNDS if len(columns) > 1 else 1):
            own, true = self.chances[:, columns[word]], self.truth == columns[word]
            left = np.ones(len(own), bool)
            for other, (threshold, _) in chosen.items():
                if other != word and threshold:
                    theirs = self.chances[:, columns[other]]
                    left &= (theirs < threshold) | (theirs < own)
            chosen[word] = choose(targets[word], own[left], true[left], int(true[~left].sum()))
        return chosen

    @cached_property
    def _measured(self) -> Flags:
        """[examples] those that were not reviewed, where a label has a few that are not alike."""
        _, firsts = np.unique(self.groups[~self.reviewed], return_index=True)
        distinct = np.bincount(self.truth[~self.reviewed][firsts], minlength=len(self._names))
        return np.asarray(~self.reviewed & (distinct[self.truth] >= FEWEST_PHOTOS))

    @cached_property
    def _confused(self) -> Flags:
        """[outcomes, outcomes]"""
        wins, photos = self._wins(self._measured)
        shares = wins / np.maximum(photos, 1)
        compared = np.minimum(photos, photos.T) >= FEWEST_COMPARED
        np.fill_diagonal(compared, False)
        return np.asarray(compared & ((shares + shares.T) / 2 < TOLD_APART))

    def _wins(self, rows: Flags) -> tuple[Ints, Ints]:
        """[label, other] how many of a label's `rows` score higher for it, and [label, 1] all."""
        truth, chances, outcomes = self.truth[rows], self.chances[rows], len(self._names)
        wins = np.zeros((outcomes, outcomes), np.int64)
        np.add.at(wins, truth, chances[range(len(truth)), truth, None] > chances)
        return wins, np.bincount(truth, minlength=outcomes)[:, None]

    @cached_property
    def _names(self) -> list[str]:
        return [self.family.spoken(label) for label in (*self.family.words, NONE)]

    def _answers(self, thresholds: dict[str, float]) -> Ints:
        chosen = decide(InNumpy(), self.chances, self.family.words, thresholds)
        chosen[:, -1] += 0.5
        answers: Ints = chosen.argmax(axis=1)
        return answers

    def _qualities(self, thresholds: dict[str, float]) -> dict[str, Quality]:
        answers, qualities = self._answers(thresholds), {}
        for column, word in enumerate(self.family.words):
            true, claimed = (self.truth == column) & ~self.reviewed, answers == column
            claimed &= ~self.reviewed
            quality = Quality.of(*(int(f.sum()) for f in (true & claimed, true, claimed)))
            if not (true & self._measured).any():
                quality = Quality(quality.examples, None, None, None)
            elif claimed.sum() < FEWEST_PHOTOS or (true | self.reviewed).all():
                quality = attrs.evolve(quality, precision=None)
            qualities[word] = quality
        return qualities
