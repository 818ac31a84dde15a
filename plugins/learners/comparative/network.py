"""Words' modules, stacked so that many words run as a few batched products. No torch here.

r(x)     = latent_weight · relu(hidden_weight · (filter ⊙ x) + hidden_bias) + latent_bias
score(x) = −mean((r(x) − centroid)²)
"""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from core import Floats, Graph
from core.types import Arrays
from plugins.support.layers import fresh_layer
from plugins.support.standardisation import Standardiser

ROWS_AT_ONCE = 256
INITIAL_FILTER = 0.5
"""Where a filter starts: midway between dropping a feature and keeping it."""


@attrs.frozen(eq=False)
class Network:
    filter: Floats  # [words, dim], from 0 to 1
    hidden_weight: Floats  # [words, hidden, dim]
    hidden_bias: Floats  # [words, hidden]
    latent_weight: Floats  # [words, latent, hidden]
    latent_bias: Floats  # [words, latent]
    centroid: Floats  # [words, latent]

    @classmethod
    def stack(cls, modules: Sequence[Arrays]) -> Self:
        return cls(*(np.stack([own[name] for own in modules]) for name in attrs.fields_dict(cls)))

    @classmethod
    def fresh(cls, dim: int, hidden: int, latent: int, random: np.random.Generator) -> Self:
        """One untrained word."""
        arrays = (
            np.full(dim, INITIAL_FILTER, np.float32),
            *fresh_layer(dim, hidden, random),
            *fresh_layer(hidden, latent, random),
            np.zeros(latent, np.float32),
        )
        return cls(*(array[None] for array in arrays))

    def module(self, index: int) -> dict[str, Floats]:
        """One word's arrays."""
        return {name: array[index] for name, array in attrs.asdict(self, recurse=False).items()}

    @property
    def filtered_weight(self) -> Floats:
        """The first layer with the filter folded in, which spares filtering every row."""
        return self.hidden_weight * self.filter[:, None, :]

    def encode(self, percepts: Floats) -> Floats:
        """r(x), as [words, rows, latent]."""
        words, hidden, dim = self.hidden_weight.shape
        first = self.filtered_weight.reshape(words * hidden, dim).T
        codes = np.empty((words, len(percepts), self.centroid.shape[1]), np.float32)
        for start in range(0, len(percepts), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            active = (percepts[rows] @ first).reshape(-1, words, hidden) + self.hidden_bias
            codes[:, rows] = np.maximum(active, 0).swapaxes(0, 1) @ self.latent_weight.mT
        return codes + self.latent_bias[:, None]

    def score(self, percepts: Floats) -> Floats:
        """[rows, words]"""
        scores: Floats = -np.square(self.encode(percepts) - self.centroid[:, None]).mean(axis=2).T
        return scores

    def to_onnx(self, graph: Graph, features: str) -> str:
        words, hidden, dim = self.hidden_weight.shape
        first = self.filtered_weight.reshape(words * hidden, dim)
        active = graph.op(
            "Relu", graph.op("Gemm", features, first, self.hidden_bias.ravel(), transB=1)
        )
        by_word = graph.op(
            "Transpose", graph.op("Reshape", active, np.array([-1, words, hidden])), perm=[1, 0, 2]
        )
        offset = graph.op(
            "Add",
            graph.op("MatMul", by_word, self.latent_weight.mT),
            (self.latent_bias - self.centroid)[:, None],
        )
        distance = graph.op(
            "ReduceMean", graph.op("Mul", offset, offset), np.array([2]), keepdims=0
        )
        return graph.op("Neg", graph.op("Transpose", distance, perm=[1, 0]))

    def for_raw(self, standardiser: Standardiser) -> Self:
        """From modules that take standardised features, the same modules taking raw ones."""
        _, bias = standardiser.to_raw(self.filtered_weight, self.hidden_bias)
        weight = self.hidden_weight / standardiser.scale
        return attrs.evolve(self, hidden_weight=weight, hidden_bias=bias)

    def for_standardised(self, standardiser: Standardiser) -> Self:
        """The inverse of `for_raw`."""
        _, bias = standardiser.from_raw(self.filtered_weight, self.hidden_bias)
        weight = self.hidden_weight * standardiser.scale
        return attrs.evolve(self, hidden_weight=weight, hidden_bias=bias)
