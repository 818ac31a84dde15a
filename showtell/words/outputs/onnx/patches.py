"""A model that inspects, from pixels to a verdict and a map: its nodes, and their check."""

import numpy as np

from core import Graph, Regions
from core.onnx_graph import Signature
from exports.checking import PROBABILITY_TOLERANCE, largest_difference
from exports.loader import Outputs
from showtell.words.outputs.onnx.selection import Selection
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef


def signature(selection: Selection) -> Signature:
    grid: list[int | str] = ["n", "rows", "columns"]
    return {**selection.outputs, "anomaly": (np.float32, ["n"]), "map": (np.float32, grid)}


def to_onnx(selection: Selection, graph: Graph, grid: str) -> None:
    """Add the outputs in `signature`, from a perceiver's [n, rows, columns, dim]."""
    op, head, inspector = graph.op, selection.snapshot.head, selection.snapshot.inspector
    assert inspector
    scores = selection.raw_scores(graph, op("Flatten", grid, axis=3))
    shape = op("Concat", op("Shape", grid, end=1), np.array([-1, len(selection.scored)]), axis=0)
    scores, needed = op("Reshape", scores, shape), head.needs(selection.words)
    pooled = op("ReduceMean", grid, np.array([1, 2]), keepdims=0)
    heat, anomaly, logits = inspector.to_onnx(graph, scores, pooled, needed)
    values = head.to_onnx(graph, pooled, logits, selection.words)
    values |= {"anomaly": anomaly, "map": op("Reshape", heat, op("Shape", grid, end=3))}
    for name in signature(selection):
        graph.name(values[name], name)


def compare(selection: Selection, regions: Regions, given: Outputs, what: str) -> float:
    """The largest difference of one photo's map and scores from the live ones."""
    percept = Percept(PhotoRef(regions.features), regions.features, regions.boxes, regions.size)
    live = selection.snapshot.without_labels().predictions([percept], selection.words)
    own = {"scores": live.scores[0], "map": live.inspected[0].map}
    return largest_difference(given, own, what, tolerance=PROBABILITY_TOLERANCE)
