"""Which of a photo's regions are objects, and where their edges are, in NumPy or as ONNX nodes.

It stands where a family's gate does for whole photos. The families then name what it finds.
"""

from typing import Self

import attrs
import numpy as np

from core import Entry, Floats, Graph, Regions
from core.boxes import SAME_OBJECT, suppress_overlaps
from core.types import Ints, Json
from showtell.words.decisions.operators import BOOL, FLOAT

NEAR = 0.3
"""The overlap with an object from which a box is on it, however loosely."""
MOST_MOVED = 0.45
"""An edge moves by at most this share of its box's side, so no box is turned inside out."""


@attrs.frozen(eq=False, kw_only=True)
class Detector:
    weights: Floats
    biases: Floats
    """[dim, 4 + kinds] and [4 + kinds]: how far to move each edge, as a share of the box's side,
    and then log odds of being an object, of which the highest counts."""
    threshold: float
    """The objectness that a box must exceed."""
    quality: Json = attrs.field(factory=dict)

    def locate(self, regions: Regions) -> tuple[Floats, Floats]:
        """Each region's box, [regions, 4], and the probability that it is an object."""
        outputs = regions.features @ self.weights + self.biases
        objectness = np.exp(-np.logaddexp(0, -outputs[:, 4:].max(axis=1)))
        return moved(regions, outputs[:, :4]), objectness

    def select(self, boxes: Floats, objectness: Floats) -> Ints:
        """The rows that are objects, best first."""
        return suppress_overlaps(boxes, objectness, self.threshold)

    def to_onnx(self, graph: Graph, images: str, boxes: str, features: str) -> tuple[str, str, str]:
        """What `locate` gives for each image, and bool[n, regions] for what `select` does."""
        outputs = graph.op("Add", graph.op("MatMul", features, self.weights), self.biases)
        moves, logits = graph.ops("Split", 2, outputs, _ints(4, len(self.biases) - 4), axis=2)
        moves = graph.op("Clip", moves, *(np.array(n * MOST_MOVED, np.float32) for n in (-1, 1)))
        ends, starts = (graph.op("Gather", boxes, _ints(n, n + 1), axis=2) for n in (2, 0))
        sides = graph.op("Tile", graph.op("Sub", ends, starts), _ints(1, 1, 2))
        edges = graph.op("Gather", graph.op("Shape", images), _ints(2, 1, 2, 1))
        boxes = graph.op("Relu", graph.op("Add", boxes, graph.op("Mul", moves, sides)))
        boxes = graph.op("Min", boxes, graph.op("Cast", edges, to=FLOAT))
        objectness = graph.op("Sigmoid", graph.op("ReduceMax", logits, _ints(2), keepdims=0))

        scores = graph.op("Unsqueeze", objectness, _ints(1))
        limits = (np.array([n], np.float32) for n in (SAME_OBJECT, self.threshold))
        most = graph.op("Shape", boxes, start=1, end=2)
        kept = graph.op("NonMaxSuppression", boxes, scores, most, *limits)  # image, 0, region
        places = graph.op("Gather", kept, _ints(0, 2), axis=1)
        zeros = graph.op("ConstantOfShape", graph.op("Shape", objectness))
        ones = graph.op("Expand", np.ones(1, np.float32), graph.op("Shape", kept, end=1))
        found = graph.op("Cast", graph.op("ScatterND", zeros, places, ones), to=BOOL)
        return boxes, objectness, found

    def to_entry(self) -> Entry:
        manifest = {"threshold": self.threshold, "quality": self.quality}
        return Entry(manifest, {"weights": self.weights, "biases": self.biases})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        fields: Json = {**entry.manifest, **entry.arrays}
        return cls(**fields)


def moved(regions: Regions, moves: Floats) -> Floats:
    """The boxes with their edges moved, inside the photo."""
    boxes = regions.boxes + moves.clip(-MOST_MOVED, MOST_MOVED) * sides_of(regions.boxes)
    return np.asarray(np.clip(boxes, 0, regions.size * 2), np.float32)


def sides_of(boxes: Floats) -> Floats:
    """[boxes, 4]: width, height, width and height."""
    return np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def _ints(*values: int) -> Ints:
    return np.array(values, np.int64)
