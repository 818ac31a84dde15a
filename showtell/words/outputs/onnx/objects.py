"""A model of objects, from pixels to boxes: its nodes, and their check."""

import numpy as np

from core import Graph, Regions
from core.onnx_graph import Signature
from exports.checking import largest_difference, settled_rows
from exports.loader import Outputs
from showtell.words.outputs.onnx.selection import Selection


def signature(selection: Selection) -> Signature:
    """Every region has a row, and `found` says which of them are objects."""
    rows: list[int | str] = ["n", "regions"]
    return {
        "found": (np.bool_, rows),
        "boxes": (np.float32, [*rows, 4]),
        "objectness": (np.float32, rows),
        "scores": (np.float32, [*rows, len(selection.words)]),
        "present": (np.bool_, [*rows, len(selection.words)]),
    }


def to_onnx(selection: Selection, graph: Graph, images: str, boxes: str, features: str) -> None:
    """Add the outputs in `signature`, from a perceiver's regions."""
    snapshot = selection.snapshot
    assert snapshot.detector
    boxes, objectness, found = snapshot.detector.to_onnx(graph, images, boxes, features)
    rows = graph.op("Flatten", features, axis=2)
    words = snapshot.head.to_onnx(graph, rows, selection.raw_scores(graph, rows), selection.words)
    shape = graph.op("Concat", graph.op("Shape", objectness), np.array([-1], np.int64), axis=0)
    chances, present = (graph.op("Reshape", words[name], shape) for name in ("scores", "present"))
    scores = graph.op("Mul", chances, graph.op("Unsqueeze", objectness, np.array([2], np.int64)))
    values = (found, boxes, objectness, scores, present)
    for name, value in zip(signature(selection), values, strict=True):
        graph.name(value, name)


def compare(selection: Selection, regions: Regions, given: Outputs, what: str) -> float:
    """The largest difference of one photo's scores from the live ones. A wrong box is an error.

    Near ties make `found` depend on the last digits, so it is checked on the model's own boxes.
    """
    detector = selection.snapshot.detector
    assert detector
    boxes, objectness = detector.locate(regions)
    found = np.zeros(len(boxes), bool)
    found[detector.select(given["boxes"], given["objectness"])] = True
    largest_difference(given, {"boxes": boxes, "found": found}, what)
    words = selection.answer(regions.features)
    settled = settled_rows(selection.answer, regions.features, words)
    scores = words["scores"] * objectness[:, None]
    live = {"objectness": objectness, "scores": scores, "present": words["present"]}
    return largest_difference(given, live, what, settled)
