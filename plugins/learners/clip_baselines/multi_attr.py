"""CLIP Multi-Attr: a two-layer head for each word, which says yes or no.

The paper's "softmax" over one output would always give 1, so the output is a logistic one. The
heads are independent, and a later lesson trains a known word's head further.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from more_itertools import chunked

from core import ConceptLearner, Context, Examples, Floats, Graph
from core.types import Arrays
from plugins.learners.clip_baselines import mlp
from plugins.learners.clip_baselines.training import FitSettings, fit, yes_no_loss

WORDS_AT_ONCE = 32


def forward(heads: Mapping[str, Any], percepts: Any) -> Any:
    """[rows, words] from stacked heads, in NumPy or in torch."""
    words, hidden, dim = heads["hidden_weight"].shape
    active = (percepts @ heads["hidden_weight"].reshape(-1, dim).T).reshape(-1, words, hidden)
    active = (active + heads["hidden_bias"]).clip(min=0)
    return (active * heads["output_weight"][:, 0]).sum(2) + heads["output_bias"][:, 0]


class ClipMultiAttr(ConceptLearner):
    settings: FitSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        for words in chunked(lesson.teachable(), WORDS_AT_ONCE):
            starts = [self._start(word, lesson.percepts.shape[1], context) for word in words]
            heads = fit(
                {name: np.stack([start[name] for start in starts]) for name in starts[0]},
                lambda weights, percepts, labels: yes_no_loss(forward(weights, percepts), labels),
                lesson,
                words,
                self.settings,
                context,
            )
            for index, word in enumerate(words):
                own = {name: values[index] for name, values in heads.items()}
                context.keep(word, own, lesson.family_of(word))

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        groups = (mlp.stacked(group, context) for group in chunked(words, WORDS_AT_ONCE))
        return np.hstack([forward(heads, percepts) for heads in groups])

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        heads = mlp.stacked(words, context)
        count, hidden, dim = heads["hidden_weight"].shape
        first = heads["hidden_weight"].reshape(-1, dim), heads["hidden_bias"].ravel()
        active = graph.op("Relu", graph.op("Gemm", features, *first, transB=1))
        by_word = graph.op("Reshape", active, np.array([-1, count, hidden]))
        weighted = graph.op("Mul", by_word, heads["output_weight"][:, 0])
        total = graph.op("ReduceSum", weighted, np.array([2]), keepdims=0)
        return graph.op("Add", total, heads["output_bias"][:, 0])

    def _start(self, word: str, dim: int, context: Context) -> Arrays:
        if context.knows(word):
            return context.recall(word).arrays
        return mlp.fresh(dim, self.settings.hidden, 1, context.random("head", word))
