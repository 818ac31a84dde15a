"""From the regression's estimates to each word's log probability, with a bias to unseen pairs.

A learner favours the pairs of words that it was shown. As in calibrated stacking (Chao et al.,
2016), a bias is added to the others. Over the words v that it was never shown with, a word's logit
gains

    bias · Σᵥ clip(estimate of v, 0, 1)²

So the whole bias goes only to an object that is plainly v. One that is unlike any example has weak
estimates, and would otherwise be named by the bias alone.
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from core import Entry, Floats, Graph
from core.types import Flags, Ints
from plugins.learners.streaming_ridge.moments import Label


@attrs.frozen(eq=False)
class Head:
    """A column for each label of each family. New ones are added at the end."""

    columns: Sequence[tuple[str, Label]]
    weights: Floats  # [columns, dim]
    biases: Floats
    precisions: Floats  # [columns], which turn estimates into logits
    together: Flags  # [columns, columns], whether an example has had both

    @classmethod
    def empty(cls, dim: int) -> Self:
        none = np.empty(0, np.float32)
        return cls([], np.empty((0, dim), np.float32), none, none, np.eye(0) > 0)

    def places(self, family: str, labels: Sequence[Label]) -> list[int]:
        places = {column: place for place, column in enumerate(self.columns)}
        return [places[family, label] for label in labels]

    def widened(self, family: str, labels: Sequence[Label]) -> Self:
        """A copy with a column, all zeros, for each of `labels` that had none."""
        columns = list(dict.fromkeys([*self.columns, *((family, label) for label in labels)]))
        more = (0, len(columns) - len(self.columns))
        weights = np.pad(self.weights, [more, (0, 0)])
        biases, precisions = np.pad(self.biases, more), np.pad(self.precisions, more)
        return type(self)(columns, weights, biases, precisions, np.pad(self.together, more))

    def score(self, percepts: Floats, words: Sequence[str], bias: float) -> Floats:
        from scipy.special import log_softmax

        estimates = percepts.astype(np.float64) @ self.weights.T + self.biases
        logits = estimates * self.precisions
        if bias:
            logits += estimates.clip(0, 1) ** 2 @ self._gains(bias)
        scores = np.hstack([log_softmax(logits[:, own], axis=1) for own in self._families])
        return np.asarray(scores[:, self._order(words)], np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], bias: float) -> str:
        estimates = graph.op("Gemm", features, self.weights, self.biases, transB=1)
        logits = graph.op("Mul", estimates, self.precisions)
        if bias:
            clipped = graph.op("Clip", estimates, np.zeros((), np.float32), np.ones((), np.float32))
            gains = graph.op("MatMul", graph.op("Mul", clipped, clipped), self._gains(bias))
            logits = graph.op("Add", logits, gains)
        parts = (graph.op("Gather", logits, own, axis=1) for own in self._families)
        scores = graph.op("Concat", *(graph.op("LogSoftmax", p, axis=1) for p in parts), axis=1)
        return graph.op("Gather", scores, self._order(words), axis=1)

    @property
    def _families(self) -> list[Ints]:
        """Each one's columns."""
        names = np.array([family for family, _ in self.columns])
        return [np.flatnonzero(names == name) for name in np.unique(names)]

    def _order(self, words: Sequence[str]) -> Ints:
        """Where `words` lie once the families are laid side by side."""
        places = {self.columns[c][1]: at for at, c in enumerate(np.concatenate(self._families))}
        return np.array([places[word] for word in words], np.int64)

    def _gains(self, bias: float) -> Floats:
        """[columns, columns]: `bias` for each unseen pair, and 0 for the rest."""
        # A word that was never labelled along with a family has no unseen pair with it.
        compared = np.zeros_like(self.together)
        for own in self._families:
            compared[own] = self.together[own].any(axis=0)
            compared[np.ix_(own, own)] = False
        return np.where(compared & compared.T & ~self.together, bias, 0).astype(np.float32)

    def to_entry(self) -> Entry:
        arrays = attrs.asdict(self, recurse=False)
        return Entry({"columns": list(map(list, arrays.pop("columns")))}, arrays)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls([(family, label) for family, label in entry.manifest["columns"]], **entry.arrays)
