"""Stand-ins for the variations, made from training images alone, to choose settings on.

A stretch or a scale resizes the flat image, and the floor's edge fills what is left. A shade mixes
each pixel with the lightest or darkest that it is in any colour of the same object, which leaves
the floor nearly as it was.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import attrs
import numpy as np

from core import read_image
from core.types import Pixels
from plugins.tasks.sola.catalog import CHANGES, COLORS, Item
from plugins.tasks.sola.replica import SHADE_MIXES, SIZES, STRETCHES

ONE_IN = 5
"""How many training images there are to a stand-in, which makes about as many as the exam has."""


def retouched(train: Mapping[Item, Path]) -> dict[Item, Pixels]:
    """A sample of the images, always the same, each with one change."""
    read = cache(read_image)
    images = {}
    for item, path in train.items():
        lot = int.from_bytes(hashlib.sha256(item.stem.encode()).digest()) % (ONE_IN * len(CHANGES))
        if lot >= len(CHANGES):
            continue
        changed = attrs.evolve(item, **CHANGES[lot])
        if changed.shade == item.shade:
            width, _, height = (SIZES[changed.scale] * side for side in STRETCHES[changed.stretch])
            images[changed] = _resized(read(path), width, height)
        else:
            others = (train.get(attrs.evolve(item, color=color)) for color in COLORS)
            colours = np.stack([read(other) for other in others if other])
            kept, white = SHADE_MIXES[changed.shade]
            extreme = colours.max(axis=0) if white else colours.min(axis=0)
            images[changed] = np.rint(kept * read(path) + (1 - kept) * extreme).astype(np.uint8)
    return images


def _resized(image: Pixels, width: float, height: float) -> Pixels:
    """The image's content, scaled about its middle by these factors, in the same frame."""
    from PIL import Image

    rows, columns, _ = image.shape
    padded = np.pad(image, ((rows, rows), (columns, columns), (0, 0)), mode="edge")
    across, down = columns / width / 2, rows / height / 2
    box = (1.5 * columns - across, 1.5 * rows - down, 1.5 * columns + across, 1.5 * rows + down)
    return np.array(Image.fromarray(padded).resize((columns, rows), Image.Resampling.LANCZOS, box))
