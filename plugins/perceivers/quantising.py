"""Turning an exported network's products with its weights into 8-bit ones.

Each token gets a scale of its own. onnxruntime's dynamic quantisation has one for a whole batch,
which makes a photo's features depend on its batch mates, and its blockwise kind is slower than
float32 on a CPU without VNNI.
"""

from pathlib import Path

import numpy as np
import onnx

from core import Floats, Graph

WEIGHT_LEVELS = 63
"""Seven bits. With eight, AVX2's 16-bit sums saturate, and features would depend on the CPU."""
STEP, ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)
TINY = np.array(1e-12, np.float32)


def quantise(model: onnx.ModelProto, path: Path) -> None:
    """Write `model` to `path`. Convolutions and attention's own products stay in float32."""
    graph = Graph()
    # Including it renames its values, which could otherwise clash with the new ones.
    (features,) = graph.include(model, model.graph.input[0].name)
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        matrix = graph.constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is not None and matrix.ndim == 2:
            graph.name(_product(graph, node.input[0], matrix), node.output[0])
        else:
            node.name = f"kept_{node.name}"
            graph.nodes.append(node)
    graph.name(features, model.graph.output[0].name)
    used = {name for node in graph.nodes for name in node.input}
    graph.constants = {name: array for name, array in graph.constants.items() if name in used}
    quantised = graph.model({}, {})
    quantised.graph.input.extend(model.graph.input)
    quantised.graph.output.extend(model.graph.output)
    onnx.save(quantised, path, save_as_external_data=True, location=f"{path.name}.data")


def _product(graph: Graph, tokens: str, matrix: Floats) -> str:
    """tokens [..., inputs] times matrix [inputs, outputs]."""
    column_scale = np.maximum(np.abs(matrix).max(axis=0), TINY) / WEIGHT_LEVELS
    peak = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", tokens), np.array([-1])), TINY)
    levels = graph.op("QuantizeLinear", graph.op("Div", tokens, peak), STEP, ZERO)
    product = graph.op(
        "MatMulIntegerToFloat",
        levels,
        np.rint(matrix / column_scale).astype(np.int8),
        STEP,
        column_scale,
        ZERO,
        domain="com.microsoft",
    )
    return graph.op("Mul", product, peak)
