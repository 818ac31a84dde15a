"""A base class for learners whose words are linear: it supplies storage, scoring and export."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.context import Context
from core.learner import ConceptLearner
from core.lessons import Examples
from core.onnx_graph import Graph
from core.types import Floats
from core.validation import checked


class LinearLearner(ConceptLearner):
    """score(x, word) = x · weights[word] + bias[word]. A subclass writes only `fit`."""

    @abstractmethod
    def fit(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """weights [words, dim] and biases [words]. Each word has a yes and a no in `lesson`."""

    def learn(self, lesson: Examples, context: Context) -> None:
        if not (words := lesson.teachable()):
            return
        weights, biases = self.fit(lesson, words, context)
        who = f"The learner {context.learner.name}"
        weights = checked(weights, (len(words), lesson.percepts.shape[1]), who)
        biases = checked(np.reshape(biases, (-1, 1)), (len(words), 1), who)
        for word, weight, bias in zip(words, weights, biases, strict=True):
            context.keep(word, {"weight": weight, "bias": bias}, lesson.family_of(word))

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        weights, biases = self._stacked(words, context)
        return np.asarray(self._products(percepts, weights)[0] + biases, np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        return graph.op("Gemm", features, *self._stacked(words, context))

    def _products(self, percepts: Floats, weights: Floats) -> tuple[NDArray[Any], NDArray[Any]]:
        """[rows, words], and the rows' lengths.

        Sums in float64 keep a score from depending on how many rows or words share the call. A few
        rows are widened at a time, so that they stay in the processor's cache.
        """
        products, squares = np.empty((len(percepts), weights.shape[1])), np.empty(len(percepts))
        wide, step = weights.astype(np.float64), max(2**15 // len(weights), weights.shape[1])
        for start in range(0, len(percepts), step):
            x = percepts[rows := slice(start, start + step)].astype(np.float64)
            products[rows], squares[rows] = x @ wide, np.vecdot(x, x)
        return products, np.sqrt(squares)

    def _stacked(self, words: Sequence[str], context: Context) -> tuple[Floats, Floats]:
        """weights [dim, words] and biases [words]."""
        stored = [context.recall(word).arrays for word in words]
        weights = np.stack([arrays["weight"] for arrays in stored], axis=1)
        return weights, np.concatenate([arrays["bias"] for arrays in stored])
