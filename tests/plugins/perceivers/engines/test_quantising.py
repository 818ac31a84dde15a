import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Graph
from exports import open_session
from plugins.perceivers.engines.quantising import _rounded, quantise

RANDOM = np.random.default_rng(0)
SQUARES = RANDOM.integers(0, 256, (12, 3, 16, 16), np.uint8)


def network(spelling, width):
    """One linear layer, on tokens of which one channel is a hundred times the others."""
    graph, random = Graph(), np.random.default_rng(1)
    gain = np.r_[100, np.ones(width - 1)].astype(np.float32)
    matrix = random.standard_normal((width, 40), np.float32) / gain[:, None]
    bias = random.standard_normal(40, np.float32)
    pixels = graph.op("Reshape", graph.op("Cast", "squares", to=1), np.array([-1, width]))
    tokens = graph.op("Mul", graph.op("Sub", pixels, np.float32([128])), gain)
    if spelling == "Gemm":
        product = graph.op("Gemm", tokens, matrix.T.copy(), bias, transB=1)
    elif spelling == "Split":
        half, _ = graph.ops("Split", 2, np.tile(matrix.T, (2, 1)), num_outputs=2)
        product = graph.op("MatMul", tokens, graph.op("Transpose", half))
    else:
        product = graph.op("MatMul", tokens, matrix)
    graph.name(product, "features")
    return graph.model({"squares": ("u1", ["n", 3, 16, 16])}, {"features": ("f4", ["rows", 40])})


@pytest.mark.parametrize(("spelling", "width"), [("MatMul", 64), ("Gemm", 48), ("Split", 96)])
def test_an_outlying_channel_does_not_drown_the_others(tmp_path, spelling, width):
    model = network(spelling, width)
    quantise(model, SQUARES[:8], path := tmp_path / "net.onnx")
    exact, given = (
        open_session(each).run(None, {"squares": SQUARES[8:]})[0]
        for each in (model.SerializeToString(), path)
    )
    # Plain rounding with a scale for each token is out by about a tenth.
    assert 1e-4 < np.linalg.norm(given - exact) / np.linalg.norm(exact) < 0.025
    stored = [t for t in onnx.load(path).graph.initializer if np.prod(t.dims) >= width * 40]
    assert [tensor.data_type for tensor in stored] == [onnx.TensorProto.INT8]


@given(st.integers(1, 9), st.integers(0, 999), st.sampled_from([0, 1e-9, 1, 1e6]))
def test_neighbouring_weights_never_saturate_a_16_bit_sum(inputs, seed, scale):
    matrix = np.random.default_rng(seed).standard_normal((inputs, 50), np.float32) * scale
    whole, step = _rounded(matrix)
    assert (np.abs(whole * step - matrix) <= step * 0.5001).all()
    first, second = whole[:-1:2].astype(int), whole[1::2].astype(int)
    for worst in (first, second, first + second):
        assert (np.abs(255 * worst) < 2**15).all()
