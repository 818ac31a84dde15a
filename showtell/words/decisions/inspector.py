"""How far a photo departs from normal, from its patches' scores, in NumPy or as ONNX nodes.

A photo is judged by its worst few patches. Its anomaly is 0 for a usual good photo, and 1 at the
threshold. Above that, it gets the kind of defect that those patches are most like, or `unusual`.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from core import Entry, Floats, Graph
from core.regions import WORST_PATCHES

SLOPE = 5.0
"""The log odds that a usual good photo is normal."""


class Inspected(NamedTuple):
    map: Floats
    """[rows, columns] each patch's anomaly."""
    anomaly: float
    size: tuple[int, int]


@attrs.frozen(kw_only=True)
class Inspector:
    scored: Sequence[str]
    """The normal word, and then the kinds of defect."""
    usual: float
    threshold: float
    """Of the normal word's score, negated."""

    def inspect(self, scores: Floats) -> tuple[Floats, Floats]:
        """From [patches, scored], each patch's anomaly, and [scored] the means of the worst."""
        worst = scores[:, 0].argsort(kind="stable")[:WORST_PATCHES]
        return self.anomaly(scores[:, 0]), scores[worst].mean(axis=0)

    def anomaly(self, scores: Floats) -> Floats:
        return (-scores - self.usual) / (self.threshold - self.usual)

    def logits(self, pooled: Floats, words: Sequence[str]) -> Floats:
        """[photos, words]. The normal word has the highest if the anomaly is under 1."""
        kinds = np.pad(pooled[:, 1:], ((0, 0), (0, 1)))
        normal = SLOPE * (1 - self.anomaly(pooled[:, :1]))
        every = np.hstack([normal, kinds - kinds.max(axis=1, keepdims=True)])
        return every[:, self._columns(words)]

    def to_onnx(self, graph: Graph, scores: str, words: Sequence[str]) -> tuple[str, str, str]:
        """From [n, patches, scored] to each patch's anomaly, each photo's, and `logits`."""
        op, zero, one = graph.op, np.array([0], "f"), np.array([1], "f")
        normal = op("Gather", scores, np.array(0), axis=2)
        heat = op("Div", op("Add", normal, one * self.usual), one * (self.usual - self.threshold))
        highest, worst = graph.ops("TopK", 2, heat, np.array([WORST_PATCHES]), axis=1)
        places = op("Tile", op("Unsqueeze", worst, np.array([2])), np.array([1, 1, self._count]))
        pooled = op("GatherElements", scores, places, axis=1)
        pooled = op("ReduceMean", pooled, axis := np.array([1]), keepdims=0)
        anomaly = op("ReduceMean", highest, axis)
        kinds = op("Concat", pooled, op("Mul", anomaly, zero), axis=1)
        kinds = op("Gather", kinds, np.arange(1, self._count + 1), axis=1)
        kinds = op("Sub", kinds, op("ReduceMax", kinds, axis))
        every = op("Concat", op("Mul", op("Sub", one, anomaly), one * SLOPE), kinds, axis=1)
        logits = op("Gather", every, np.array(self._columns(words)), axis=1)
        return heat, op("Squeeze", anomaly, axis), logits

    def to_entry(self) -> Entry:
        return Entry(attrs.asdict(self))

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls(**entry.manifest)

    @property
    def _count(self) -> int:
        return len(self.scored)

    def _columns(self, words: Sequence[str]) -> list[int]:
        """The one word that is not scored is `unusual`."""
        return [self.scored.index(word) if word in self.scored else self._count for word in words]
