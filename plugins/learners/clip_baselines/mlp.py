"""Two fully connected layers with a ReLU between them: the head of every trained baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core import Context, Floats, Graph
from core.types import Arrays
from plugins.support.layers import fresh_layer

HIDDEN = ("hidden_weight", "hidden_bias")
OUTPUT = ("output_weight", "output_bias")


def fresh(inputs: int, hidden: int, outputs: int, random: np.random.Generator) -> dict[str, Floats]:
    arrays = (*fresh_layer(inputs, hidden, random), *fresh_layer(hidden, outputs, random))
    return dict(zip((*HIDDEN, *OUTPUT), arrays, strict=True))


def forward(head: Mapping[str, Any], inputs: Any) -> Any:
    """[rows, outputs]. NumPy arrays and torch tensors both work, so scoring is what was trained."""
    hidden = (inputs @ head["hidden_weight"].T + head["hidden_bias"]).clip(min=0)
    return hidden @ head["output_weight"].T + head["output_bias"]


def forward_to_onnx(graph: Graph, head: Arrays, inputs: str) -> str:
    hidden = graph.op("Relu", graph.op("Gemm", inputs, *(head[n] for n in HIDDEN), transB=1))
    return graph.op("Gemm", hidden, *(head[name] for name in OUTPUT), transB=1)


def stacked(words: Sequence[str], context: Context) -> dict[str, Floats]:
    """The words' arrays, each with the words as its first axis."""
    stored = [context.recall(word).arrays for word in words]
    return {name: np.stack([arrays[name] for arrays in stored]) for name in stored[0]}
