"""The unlabelled photos that a words file learns from. It keeps their features, and no paths."""

from collections.abc import Iterable, Mapping

import numpy as np

from core import Entry, Floats, Memory, unit_rows
from core.types import Arrays
from showtell.words.storage.records import LIBRARY, read_all

MOST_PHOTOS = 2_000


def sampled(keys: Iterable[str]) -> list[str]:
    """Keys are hashes, so the lowest are a fair sample that changes little as it grows."""
    return sorted(set(keys))[:MOST_PHOTOS]


def read_library(memory: Memory) -> dict[str, Floats]:
    """Features of unit length, by their photo's key."""
    if not (entry := read_all(memory, LIBRARY).get("features")):
        return {}
    features = entry.arrays["features"].astype(np.float32)
    return dict(zip((key.tobytes().hex() for key in entry.arrays["keys"]), features, strict=True))


def add_to_library(memory: Memory, photos: Mapping[str, Floats]) -> bool:
    """Whether that changed it."""
    known = read_library(memory)
    if (keys := sampled([*known, *photos])) == list(known):
        return False
    features = [known[key] if key in known else unit_rows(photos[key][None])[0] for key in keys]
    digests = np.array([list(bytes.fromhex(key)) for key in keys], np.uint8)
    arrays: Arrays = {"keys": digests, "features": np.array(features, np.float16)}
    memory.write(LIBRARY, "features", Entry({}, arrays))
    return True
