"""Inputs to check an export on. They are seeded, so the same words always meet the same check."""

from typing import Any

import numpy as np

from core import Floats, Graph
from core.types import Pixels
from showtell.words.outputs.onnx.selection import Selection
from showtell.words.storage.learners import score_words

ROWS = 64
AMPLE_WIDTH = 4099
"""Stands in for the width of features where the words take any."""

PHOTO_SHAPES = ((2, 96, 96), (1, 601, 257), (1, 45, 70))
"""Batches that are square, tall and wide, and that a perceiver has to shrink and to enlarge."""


def feature_width(selection: Selection, graph: Graph) -> int | None:
    """How many features the words take, or None if they only pick columns and take any number.

    A memory of raw scores doesn't record it, and asking the perceiver would need its weights. So it
    is the axis of one of the graph's constants that the live learner accepts.
    """
    if dim := selection.snapshot.space.dim:
        return dim

    def accepts(width: int) -> bool:
        try:
            for part in selection.learners:
                score_words(selection.memory, np.ones((1, width), np.float32), part.words[:1])
        except (ValueError, IndexError):
            return False
        return True

    if accepts(AMPLE_WIDTH) and accepts(AMPLE_WIDTH + 1):
        return None
    axes = {length for constant in graph.constants.values() for length in constant.shape}
    # From the largest, because a width of 1 would broadcast against anything.
    return next(filter(accepts, sorted(axes, reverse=True)), None)


def probe_features(selection: Selection, width: int | None) -> Floats:
    """Noise and, since that passes no gate, the taught photos, told names and blends of them."""
    random = np.random.default_rng(0)
    noise = random.standard_normal((ROWS, width or AMPLE_WIDTH), np.float32)
    if selection.head is None:
        return noise
    families = selection.head.families_behind(selection.words)
    references, rows = selection.head.references, []
    for gate in (family.gate for family in families.values()):
        rows += [references.features[key] for key in _spread(gate.members)]
        if references.nouns and "told" in gate.arrays:
            for name in _spread(gate.arrays["told"]):
                rows.append(np.zeros(noise.shape[1], np.float32))
                rows[-1][references.nouns.columns] = name
    taught = np.unique(rows or noise, axis=0)
    share = random.random((len(taught), 1), np.float32)
    return np.concatenate([taught, share * taught + (1 - share) * taught[::-1], noise[:8]])


def _spread(items: Any) -> Any:
    return items[:: len(items) // ROWS + 1]


def probe_photos() -> list[Pixels]:
    """Batches of uint8[n, height, width, 3]: blocks of colour under grain."""
    random = np.random.default_rng(0)
    batches = []
    for count, height, width in PHOTO_SHAPES:
        blocks = random.integers(0, 224, (count, 4, 4, 3), np.uint8)
        rows, columns = np.arange(height) * 4 // height, np.arange(width) * 4 // width
        grain = random.integers(0, 32, (count, height, width, 3), np.uint8)
        batches.append(blocks[:, rows][:, :, columns] + grain)
    return batches
