"""Turning an exported network's products with its weights into 8-bit ones.

A transformer's activations have a few channels that are far larger than the rest, and rounding to
8 bits would spend all its levels on those. So before each product they are

1. centred, and scaled channel by channel, with the inverse folded into the weights (after
   SmoothQuant, Xiao et al., 2023, but from mean squares, which a few photos estimate well);
2. mixed by a Hadamard matrix, which spreads an outlier over a block of channels (after QuaRot,
   Ashkboos et al., 2024);
3. rounded with a scale for each token, so that no photo depends on another, and none is clipped.

The result is standard ONNX, in which onnxruntime and OpenVINO both find their integer kernels.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import attrs
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from scipy.linalg import hadamard

from core import Floats, Graph
from core.types import Pixels
from exports import open_session

BLOCK = 32
"""Channels that are mixed. Larger blocks cost more to mix, and were no more accurate."""
FLOOR = 0.25
"""Of the mean square over all channels, added to each: one quiet on the samples may yet wake."""
FEWEST_TOKENS = 4
"""A product with fewer rows a photo, as in a pooling head, gains no speed from 8-bit inputs."""
COLOURS = 3
LARGE = 2**10
"""Weights with fewer values stay in float32."""

STEP, ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)
TINY = np.array(1e-12, np.float32)


@attrs.frozen(eq=False)
class Statistics:
    """Of the tokens that enter a product, by channel."""

    mean: Floats
    variance: Floats
    tokens: int
    """For one photo."""


def quantise(model: onnx.ModelProto, samples: Pixels, path: Path) -> None:
    """Write `model` to `path`, tuned on `samples`. Attention's own products stay in float32."""
    graph = Graph()
    given, wanted = model.graph.input[0], model.graph.output[0]
    # Including it renames its values, which could otherwise clash with the new ones.
    (features,) = graph.include(model, given.name)
    _as_plain_products(graph)
    products = defaultdict(list)
    for node in graph.nodes:
        matrix = _weights(graph, node) if node.op_type == "MatMul" else None
        if matrix is not None and matrix.ndim == 2:
            products[node.input[0]].append(node)
    statistics = _measure(graph, given, products, samples)

    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        tokens = node.input[0] if node.input else ""
        if node not in products.get(tokens, ()) or statistics[tokens].tokens < FEWEST_TOKENS:
            _keep(graph, node)
        elif node is products[tokens][0]:
            _multiply(graph, products[tokens], statistics[tokens])
    graph.name(features, wanted.name)
    quantised = _model(graph, given, [wanted])
    onnx.save(quantised, path, save_as_external_data=True, location=f"{path.name}.data")


def _as_plain_products(graph: Graph) -> None:
    """Spell each linear layer as a MatMul with a constant, however torch's exporter left it."""
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        known = {name: graph.constants.get(name) for name in node.input}
        options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type in ("Split", "Transpose") and all(v is not None for v in known.values()):
            values = ReferenceEvaluator(node).run(None, known)
            for name, value in zip(node.output, values, strict=True):
                graph.constants[name] = np.ascontiguousarray(value)
        elif (
            node.op_type == "Gemm"
            and (matrix := _weights(graph, node)) is not None
            and (options.get("alpha", 1), options.get("beta", 1), options.get("transA", 0))
            == (1, 1, 0)
        ):
            matrix = np.ascontiguousarray(matrix.T if options.get("transB") else matrix)
            product, bias = f"{node.output[0]}_product", list(filter(None, node.input[2:]))
            factors, last = [node.input[0], graph.constant(matrix)], "Add" if bias else "Identity"
            graph.nodes += [
                onnx.helper.make_node("MatMul", factors, [product], product),
                onnx.helper.make_node(last, [product, *bias], node.output, node.name),
            ]
        else:
            graph.nodes.append(node)


def _measure(
    graph: Graph, given: onnx.ValueInfoProto, values: Iterable[str], samples: Pixels
) -> dict[str, Statistics]:
    if not (names := list(values)):
        return {}
    model = _model(graph, given, [onnx.ValueInfoProto(name=name) for name in names])
    session = open_session(model.SerializeToString(), packed=False)
    del model
    moments, counts = defaultdict(list), {}
    for square in samples:
        outputs = session.run(names, {given.name: square[None]})
        for name, value in zip(names, outputs, strict=True):
            rows = value.reshape(-1, value.shape[-1])
            moments[name].append([rows.mean(axis=0), np.square(rows).mean(axis=0)])
            counts[name] = len(rows)
    means = {name: np.mean(each, axis=0) for name, each in moments.items()}
    return {
        name: Statistics(mean, np.maximum(square - mean**2, 0), counts[name])
        for name, (mean, square) in means.items()
    }


def _multiply(graph: Graph, nodes: list[onnx.NodeProto], seen: Statistics) -> None:
    """Products that share their tokens [..., inputs], each with a matrix [inputs, outputs]."""
    tokens, matrices = nodes[0].input[0], [graph.constants[node.input[1]] for node in nodes]
    power = np.mean([np.square(matrix).mean(axis=1) for matrix in matrices], axis=0)
    scale = (_floored(power) / _floored(seen.variance)) ** 0.25
    block = math.gcd(len(scale), BLOCK)
    mixer = hadamard(block).astype(np.float32)

    smooth = graph.op("Add", graph.op("Mul", tokens, scale), -seen.mean * scale)
    blocks = graph.op("Reshape", smooth, np.array([-1, block]))
    mixed = graph.op("Reshape", graph.op("MatMul", blocks, mixer), graph.op("Shape", tokens))
    peak = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", mixed), np.array([-1])), TINY)
    unit = graph.op("Mul", mixed, graph.op("Reciprocal", peak))
    levels = graph.op("QuantizeLinear", unit, STEP, ZERO)

    for node, matrix in zip(nodes, matrices, strict=True):
        undone = (matrix / (block * scale[:, None])).reshape(-1, block, matrix.shape[1])
        whole, step = _rounded((mixer @ undone).reshape(matrix.shape))
        zeros = np.zeros(len(step), np.int8)
        product = graph.op(
            "MatMul",
            graph.op("DequantizeLinear", levels, STEP, ZERO),
            graph.op("DequantizeLinear", whole, step, zeros, axis=1),
        )
        restored = graph.op("Add", graph.op("Mul", product, peak), seen.mean @ matrix)
        graph.name(restored, node.output[0])


def _rounded(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """int8[inputs, outputs], and each output's step.

    Without VNNI, x86 sums the products of two neighbouring inputs in 16 bits. Keeping the sum of
    their weights within 128 means that it never saturates, so every processor gets the same sums.
    """
    pairs = matrix[:-1:2] + matrix[1::2]
    reach = np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0, initial=0))
    step = np.maximum(reach, TINY) / 127
    return np.rint(matrix / step).astype(np.int8), step


def _keep(graph: Graph, node: onnx.NodeProto) -> None:
    """The node still works in float32, but large weights are stored in 8 bits."""
    node.name = f"kept_{node.name}"
    weights = _weights(graph, node) if node.op_type in ("Conv", "MatMul") else None
    # The layer that reads the pixels is small, and every later one feels its rounding.
    if weights is not None and (node.op_type == "MatMul" or weights.shape[1] > COLOURS):
        inputs = tuple(range(1, weights.ndim)) if node.op_type == "Conv" else -2
        step = np.maximum(np.abs(weights).max(axis=inputs, keepdims=True), TINY) / 127
        whole = graph.op("Cast", np.rint(weights / step).astype(np.int8), to=onnx.TensorProto.FLOAT)
        node.input[1] = graph.op("Mul", whole, step)
    graph.nodes.append(node)


def _weights(graph: Graph, node: onnx.NodeProto) -> Floats | None:
    weights = graph.constants.get(node.input[1])
    large = weights is not None and weights.ndim > 1 and weights.size >= LARGE
    return weights if large else None


def _floored(squares: Floats) -> Floats:
    floored: Floats = squares + FLOOR * squares.mean() + TINY
    return floored


def _model(
    graph: Graph, given: onnx.ValueInfoProto, outputs: list[onnx.ValueInfoProto]
) -> onnx.ModelProto:
    """The graph, less the constants that no node reads any longer."""
    used, lean = {name for node in graph.nodes for name in node.input}, Graph()
    lean.nodes = graph.nodes
    lean.constants = {name: array for name, array in graph.constants.items() if name in used}
    model = lean.model({}, {})
    model.graph.input.append(given)
    model.graph.output.extend(outputs)
    return model
