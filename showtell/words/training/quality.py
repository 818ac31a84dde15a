"""What cross-validation says of a family: its words' quality and thresholds, and its mistakes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
from numpy.typing import NDArray

from core.types import Ints, Json
from showtell.words.decisions.operators import InNumpy
from showtell.words.decisions.thresholds import Curve, choose, decide
from showtell.words.results import Quality, Threshold
from showtell.words.storage.records import Family
from showtell_lib.sources import NONE

SUSPECTS_KEPT = 10


@attrs.frozen(eq=False)
class OutOfFold:
    """What a family says of each of its examples when that one is left out."""

    family: Family
    keys: Sequence[str]
    truth: Ints
    """[examples] each label's place among the words. One past them is none of them."""
    chances: NDArray[Any]
    """[examples, words + 1]"""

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
        """Each id, its label, a likelier one and that one's probability, the most doubted first."""
        best, chances, names = self.chances.argmax(axis=1), self.chances, self._names
        doubted = chances[range(len(best)), self.truth].argsort(kind="stable")
        return [
            (self.keys[row], names[self.truth[row]], names[best[row]], round(chances[row].max(), 4))
            for row in doubted
            if best[row] != self.truth[row] and chances[row].max() > 0.5
        ]

    def curve(self, word: str) -> Curve:
        column = self.family.words.index(word)
        return Curve.of(self.chances[:, column], self.truth == column)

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
            "counts": dict(sorted(self.family.counts.items())),
            "suspects": self.suspects[:SUSPECTS_KEPT],
            "thresholds": {word: attrs.asdict(one) for word, one in thresholds.items()},
        }

    @cached_property
    def _chosen(self) -> dict[str, tuple[float, bool]]:
        return {
            word: choose(self.family.targets[word], self.chances[:, column], self.truth == column)
            for column, word in enumerate(self.family.words)
            if word in self.family.targets
        }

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
            true, claimed = self.truth == column, answers == column
            qualities[word] = Quality.of(*(int(f.sum()) for f in (true & claimed, true, claimed)))
        return qualities
