"""From the families' logits to each word's log probability, with a bias to unseen pairs.

A learner favours the pairs of words that it was shown. As in calibrated stacking (Chao et al.,
2016), a bias is added to the others. A word's logit gains, from each other family,

    log Σᵥ p(v) exp(bias · [the word was never shown with v])

which is exact for two families, and for more if the others are sure of themselves.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Entry, Floats, Graph
from core.types import Flags, Ints
from plugins.learners.streaming_ridge.moments import Label


@attrs.frozen(eq=False)
class Head:
    """A column for each label of each family. New ones are added at the end."""

    columns: Sequence[tuple[str, Label]]
    weights: Floats  # [columns, dim]
    biases: Floats
    together: Flags  # [columns, columns], whether an example has had both

    @classmethod
    def empty(cls, dim: int) -> Self:
        return cls([], np.empty((0, dim), np.float32), np.empty(0, np.float32), np.eye(0) > 0)

    def places(self, family: str, labels: Sequence[Label]) -> list[int]:
        places = {column: place for place, column in enumerate(self.columns)}
        return [places[family, label] for label in labels]

    def widened(self, family: str, labels: Sequence[Label]) -> Self:
        """A copy with a column, all zeros, for each of `labels` that had none."""
        columns = list(dict.fromkeys([*self.columns, *((family, label) for label in labels)]))
        more = (0, len(columns) - len(self.columns))
        weights = np.pad(self.weights, [more, (0, 0)])
        return type(self)(columns, weights, np.pad(self.biases, more), np.pad(self.together, more))

    def score(self, percepts: Floats, words: Sequence[str], bias: float) -> Floats:
        from scipy.special import log_softmax, softmax

        logits = percepts.astype(np.float64) @ self.weights.T + self.biases
        logits += sum(
            np.log(softmax(logits[:, own], axis=1) @ odds) for own, odds in self._odds(bias)
        )
        scores = np.hstack([log_softmax(logits[:, own], axis=1) for own in self._families])
        return np.asarray(scores[:, self._order(words)], np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], bias: float) -> str:
        def over(kind: str, logits: str, own: Ints) -> str:
            return graph.op(kind, graph.op("Gather", logits, own, axis=1), axis=1)

        plain = graph.op("Gemm", features, self.weights, self.biases, transB=1)
        gains = [
            graph.op("Log", graph.op("MatMul", over("Softmax", plain, own), odds))
            for own, odds in self._odds(bias)
        ]
        logits = graph.op("Sum", plain, *gains)
        scores = graph.op(
            "Concat", *(over("LogSoftmax", logits, f) for f in self._families), axis=1
        )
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

    def _odds(self, bias: float) -> Iterator[tuple[Ints, NDArray[Any]]]:
        """Each family's columns, and the prior odds of each of those with every column."""
        if not bias:
            return
        # A word that was never labelled along with a family has no unseen pair with it.
        compared = np.zeros_like(self.together)
        for own in self._families:
            compared[own] = self.together[own].any(axis=0)
            compared[np.ix_(own, own)] = False
        unseen = compared & compared.T & ~self.together
        for own in self._families:
            yield own, np.exp(bias * unseen[own]).astype(np.float32)

    def to_entry(self) -> Entry:
        arrays = attrs.asdict(self, recurse=False)
        return Entry({"columns": list(map(list, arrays.pop("columns")))}, arrays)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls([(family, label) for family, label in entry.manifest["columns"]], **entry.arrays)
