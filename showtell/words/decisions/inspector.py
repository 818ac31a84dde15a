"""How far a photo departs from normal, from its patches' scores, in NumPy or as ONNX nodes.

A photo is judged by its worst few patches. Its anomaly is 0 for a usual good photo, and 1 at the
threshold. Above that, it gets the kind of defect that those patches are most like, or `unusual`.

An empty belt has only normal patches. So a photo is also `unusual` if the mean of its patches is
far from that of any good photo.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from core import Entry, Floats, Graph, unit_rows
from core.regions import WORST_PATCHES

SLOPE, NEVER = 5.0, -30.0
"""The log odds that a usual good photo is normal, and those of a kind that it cannot be."""


class Inspected(NamedTuple):
    map: Floats
    """[rows, columns] each patch's anomaly."""
    anomaly: float
    size: tuple[int, int]


@attrs.frozen(eq=False, kw_only=True)
class Inspector:
    scored: Sequence[str]
    """The normal word, and then the kinds of defect."""
    usual: float
    threshold: float
    """Of the normal word's score, negated."""
    centre: Floats
    """[dim] the unit mean of the good photos' features."""
    reach: float
    """The cosine distance from that, past which a photo is of something else."""

    def inspect(self, scores: Floats) -> tuple[Floats, Floats]:
        """From [patches, scored], each patch's anomaly, and [scored] the means of the worst."""
        worst = scores[:, 0].argsort(kind="stable")[:WORST_PATCHES]
        return self.anomaly(scores[:, 0]), scores[worst].mean(axis=0)

    def anomaly(self, scores: Floats) -> Floats:
        return (-scores - self.usual) / (self.threshold - self.usual)

    def judge(self, worst: Floats, features: Floats, words: Sequence[str]) -> tuple[Floats, Floats]:
        """[photos] anomalies, and [photos, words] logits. Under 1, the normal word's is highest."""
        distance = (1 - unit_rows(features) @ self.centre[:, None]) / self.reach
        anomaly, is_far = self.anomaly(worst[:, :1]), distance > 1
        anomaly = np.where(is_far, np.maximum(anomaly, distance), anomaly)
        kinds = np.pad(np.where(is_far, NEVER, worst[:, 1:]), ((0, 0), (0, 1)))
        every = np.hstack([SLOPE * (1 - anomaly), kinds - kinds.max(axis=1, keepdims=True)])
        return anomaly[:, 0], every[:, self._columns(words)]

    def to_onnx(
        self, graph: Graph, scores: str, features: str, words: Sequence[str]
    ) -> tuple[str, str, str]:
        """From [n, patches, scored] and [n, dim], each patch's anomaly, and what `judge` gives."""
        op, axis, one = graph.op, np.array([1]), np.ones(1, np.float32)
        normal = op("Gather", scores, np.array(0), axis=2)
        heat = op("Div", op("Add", normal, one * self.usual), one * (self.usual - self.threshold))
        highest, places = graph.ops("TopK", 2, heat, np.array([WORST_PATCHES]), axis=1)
        places = op("Tile", op("Unsqueeze", places, np.array([2])), np.array([1, 1, self._count]))
        worst = op("ReduceMean", op("GatherElements", scores, places, axis=1), axis, keepdims=0)
        cosine = op("MatMul", features, self.centre[:, None])
        cosine = op("Div", cosine, op("ReduceL2", features, axis))
        distance = op("Div", op("Sub", one, cosine), one * self.reach)
        anomaly, is_far = op("ReduceMean", highest, axis), op("Greater", distance, one)
        anomaly = op("Where", is_far, op("Max", anomaly, distance), anomaly)
        kinds = op("Where", is_far, one * NEVER, worst)
        kinds = op("Concat", kinds, op("Mul", anomaly, one * 0), axis=1)
        kinds = op("Gather", kinds, np.arange(1, self._count + 1), axis=1)
        kinds = op("Sub", kinds, op("ReduceMax", kinds, axis))
        every = op("Concat", op("Mul", op("Sub", one, anomaly), one * SLOPE), kinds, axis=1)
        logits = op("Gather", every, np.array(self._columns(words)), axis=1)
        return heat, op("Squeeze", anomaly, axis), logits

    def to_entry(self) -> Entry:
        fields = attrs.asdict(self, recurse=False)
        arrays = {"centre": fields.pop("centre")}
        return Entry(fields, arrays)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls(**entry.manifest, centre=entry.arrays["centre"])

    @property
    def _count(self) -> int:
        return len(self.scored)

    def _columns(self, words: Sequence[str]) -> list[int]:
        """The one word that is not scored is `unusual`."""
        return [self.scored.index(word) if word in self.scored else self._count for word in words]
