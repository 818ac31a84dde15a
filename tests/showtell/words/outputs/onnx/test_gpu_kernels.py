"""Every node of every export can run on a GPU, as far as can be told without one."""

import numpy as np
import onnx
import pytest

from core import Graph
from exports import export_words
from showtell import Vocabulary
from tests import toys
from tests.exports.cuda_kernels import element_types, without_cuda_kernel
from tests.pictures import perceiver
from tests.showtell.scenes import write_scenes
from tests.showtell.words.outputs.onnx.test_export import OF_EXAMPLES, briefly
from tests.tiny_backbones import tiny_dinov2, tiny_owl
from tests.tiny_models import tiny_clip, tiny_resnet, tiny_siglip

IMAGES = {"images": ("u1", ["n", "height", "width", 3])}


def test_a_missing_operator_and_a_missing_type_are_both_seen():
    graph = Graph()
    for kind in ("Hardmax", "Relu"):
        graph.op(kind, "x")
    graph.op("MatMul", np.eye(2, dtype=np.int64), np.eye(2, dtype=np.int64))
    model = graph.model({"x": ("f4", [2, 2])}, {})
    assert without_cuda_kernel(model) == {"Hardmax(float)", "MatMul(int64)"}


@pytest.mark.parametrize("spec", OF_EXAMPLES, ids=lambda spec: spec.name)
def test_a_learners_words_run_on_cuda(spec, tmp_path):
    memory = toys.teach(spec.name, briefly(spec))[1].memory
    assert without_cuda_kernel(onnx.load(export_words(memory, tmp_path / "m.onnx").path)) == set()


def test_gates_thresholds_and_definitions_run_on_cuda(words, tmp_path):
    words.teach(threshold={"red": 0.8})
    words.define("a lucky thing is a red thing that is not left, or a blue thing")
    words.export(tmp_path / "m.onnx")
    assert without_cuda_kernel(onnx.load(tmp_path / "m.onnx")) == set()


def test_finding_objects_runs_on_cuda(tmp_path):
    vocabulary = Vocabulary(tmp_path / "squares.words", perceiver="tiles")
    vocabulary.teach(write_scenes(tmp_path / "taught", range(6)))
    vocabulary.export(tmp_path / "m.onnx", input="images")
    assert without_cuda_kernel(onnx.load(tmp_path / "m.onnx")) == set()


@pytest.mark.parametrize(
    ("name", "make", "settings"),
    [
        ("siglip", tiny_siglip, {"fit": "pad", "layers": "1"}),
        ("siglip", tiny_siglip, {"precision": "int8"}),
        ("clip", tiny_clip, {}),
        ("resnet", tiny_resnet, {}),
        ("hf", tiny_dinov2, {}),
        ("owl", tiny_owl, {}),
    ],
)
def test_a_perceiver_runs_on_cuda_with_nothing_that_tensorrt_refuses(
    tmp_path, name, make, settings
):
    backbone, graph = perceiver(name, make(tmp_path / name), **settings), Graph()
    backbone.to_onnx(graph, "images")
    if name == "owl":
        backbone.regions_to_onnx(graph, "images")
    model = graph.model(IMAGES, {})
    assert without_cuda_kernel(model) == set()
    types, nodes = element_types(model), model.graph.node
    on_bytes = {node.op_type for node in nodes if node.input and types[node.input[0]] == "uint8"}
    quantised = {"DequantizeLinear"} if settings.get("precision") else set()
    assert on_bytes - quantised == {"Cast", "Shape"}
    assert not any(one.name == "antialias" and one.i for node in nodes for one in node.attribute)
