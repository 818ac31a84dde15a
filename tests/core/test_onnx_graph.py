import numpy as np
import onnx
import pytest

from core import Graph
from exports.loader import open_session

ROWS = (np.float32, ["n", 3])


def run(graph, outputs, rows):
    model = graph.model({"x": ROWS}, outputs)
    onnx.checker.check_model(model, full_check=True)
    return open_session(model.SerializeToString()).run(None, {"x": np.array(rows, np.float32)})


def doubling_plus_one():
    graph = Graph()
    graph.name(graph.op("Add", graph.op("Mul", "x", np.float32(2)), np.float32(1)), "y")
    return graph.model({"x": ROWS}, {"y": ROWS})


def test_a_node_may_have_several_outputs():
    graph = Graph()
    values, places = graph.ops("TopK", 2, "x", np.array([1]))
    outputs = {values: (np.float32, ["n", 1]), places: (np.int64, ["n", 1])}
    assert [out.tolist() for out in run(graph, outputs, [[1, 7, 3]])] == [[[7]], [[1]]]


def test_one_model_can_be_included_twice_without_its_names_clashing():
    graph = Graph()
    (once,) = graph.include(doubling_plus_one(), "x")
    (twice,) = graph.include(doubling_plus_one(), once)
    assert run(graph, {twice: ROWS}, [[0, 1, 2]])[0].tolist() == [[3, 7, 11]]


def test_a_model_of_another_opset_is_not_included():
    model = doubling_plus_one()
    model.opset_import[0].version = 13
    with pytest.raises(ValueError, match="opset 18"):
        Graph().include(model, "x")
