"""A perceiver's further ability to give boxes with their own features: objects, or patches."""

from collections.abc import Sequence
from typing import Protocol, Self, runtime_checkable

import attrs
import numpy as np

from core.boxes import suppress_overlaps
from core.onnx_graph import Graph
from core.perceiver import Perceiver
from core.types import Floats, Object, Space

WORST_PATCHES = 3
"""A photo's score for a word is the mean over so many of its least normal patches."""
HEADER = 4
"""A packed vector starts with the photo's width and height, and its features' shape."""


@attrs.frozen(eq=False, kw_only=True)
class Regions:
    """The places in one photo that may hold an object. Most hold none, and many overlap."""

    size: tuple[int, int]
    """The upright photo's width and height."""
    boxes: Floats
    """[regions, 4]: x0, y0, x1 and y1, in pixels and inside the photo."""
    features: Floats
    """[regions, dim], in the perceiver's space. The first is higher, the more a region looks like
    an object of any kind."""

    @classmethod
    def of_grid(cls, features: Floats, width: int, height: int) -> Self:
        """Equal patches that cover a photo, row by row, from their [rows, columns, dim]."""
        rows, columns, dim = features.shape
        y, x = np.indices((rows, columns)).reshape(2, -1)
        boxes = np.stack([x, y, x + 1, y + 1], axis=1) * ([width / columns, height / rows] * 2)
        return cls(
            size=(width, height), boxes=boxes.astype("f"), features=features.reshape(-1, dim)
        )

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns, if it was made by `of_grid`."""
        columns = int((self.boxes[:, 1] == self.boxes[0, 1]).sum())
        return len(self.boxes) // columns, columns

    def proposals(self, top: int = 60) -> Floats:
        """The boxes that look most like objects, best first, with their overlaps suppressed."""
        return self.boxes[suppress_overlaps(self.boxes, self.features[:, 0])[:top]]

    def pack(self) -> Floats:
        """One vector, as the feature cache stores. It keeps the features to three digits."""
        most = np.finfo(np.float16).max
        halves = self.features.clip(-most, most).astype("<f2").ravel()
        # Two finite halves side by side always read as a finite float32.
        pairs = np.pad(halves, (0, len(halves) % 2)).view("<f4")
        header = [*self.size, *self.features.shape]
        return np.concatenate([header, self.boxes.ravel(), pairs], dtype=np.float32)

    @classmethod
    def unpack(cls, vector: Floats) -> Self:
        width, height, count, dim = map(int, vector[:HEADER])
        boxes, pairs = np.split(vector[HEADER:], [4 * count])
        halves = pairs.astype("<f4").view("<f2")[: count * dim]
        return cls(
            size=(width, height),
            boxes=boxes.reshape(count, 4),
            features=halves.reshape(count, dim).astype(np.float32),
        )


@runtime_checkable
class RegionPerceiver(Protocol):
    """A perceiver of objects. Their features are as long as those that `perceive` gives.

    If it embeds text, a region's features times a text's are the log odds that it shows that.
    """

    def perceive_regions(self, objects: Sequence[Object]) -> list[Regions]:
        """A photo's regions don't depend on the other photos in the call."""

    def regions_to_onnx(self, graph: Graph, images: str) -> tuple[str, str]:
        """From uint8[n, height, width, 3] to boxes [n, regions, 4] and [n, regions, dim]."""


@runtime_checkable
class GridPerceiver(Protocol):
    """A perceiver of patches. Their features are as long as those that `perceive` gives."""

    def perceive_regions(self, objects: Sequence[Object]) -> list[Regions]:
        """Each made by `Regions.of_grid`."""

    def grid_to_onnx(self, graph: Graph, images: str) -> str:
        """From uint8[n, height, width, 3] to [n, rows, columns, dim]."""


class PackedRegions(Perceiver):
    """Either of those as the feature cache takes one. `Regions.unpack` reads its vectors."""

    batch_size = 4
    """A photo takes seconds, and a batch is saved and reported only when it is finished."""

    def __init__(self, perceiver: Perceiver) -> None:
        super().__init__(device=perceiver.device, progress=perceiver.progress)
        assert isinstance(perceiver, RegionPerceiver | GridPerceiver)
        self._perceiver, self._regions = perceiver, perceiver.perceive_regions
        self.batch_size = max(self.batch_size, perceiver.batch_size // 8)

    @property
    def space(self) -> Space:
        return {**self._perceiver.space, "regions": "float16"}

    @property
    def engine(self) -> str:
        return self._perceiver.engine

    def plan(self) -> Sequence[str]:
        return self._perceiver.plan()

    def perceive(self, objects: Sequence[Object]) -> Floats:
        """A vector may end in padding, as a large photo has more regions than a small one."""
        packed = [regions.pack() for regions in self._regions(objects)]
        longest = max(map(len, packed), default=0)
        return np.array([np.pad(one, (0, longest - len(one))) for one in packed], np.float32)
