"""Sets of the same or nearly the same photo.

The near copies of cross-validation are too loose a notion to delete by: two photos of one product
are more alike in their features than a photo and its shrunk copy. So features only propose pairs,
and the pixels decide.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from more_itertools import map_reduce

from core import Perceiver, Progress, read_image
from core.images import read_frame
from core.types import Floats, Ints, Object, Pixels, Space
from showtell.exploring import neighbours
from showtell.exploring.alignment import SIDE, same_photo
from showtell_lib.features.cache import Cached, FeatureCache
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef

NEIGHBOURS, LEAST_COSINE = 3, 0.7
DIRECTIONS = 256
PAIRS_AT_ONCE = 64


def find_duplicates(percepts: Iterable[Percept], progress: Progress) -> list[list[PhotoRef]]:
    """In each set, the first has the most pixels and then bytes, and the rest are copies of it."""
    photos, unit = neighbours.gathered(percepts)
    alike = list(map_reduce(range(len(photos)), lambda row: photos[row].key).values())
    unit = unit[[rows[0] for rows in alike]]
    pairs = _proposed(unit) if alike else np.empty((0, 2), np.int64)
    del unit
    firsts = [photos[rows[0]] for rows in alike]
    pictures, areas = _thumbnails(firsts, np.unique(pairs).tolist(), progress)

    def confirmed(pairs: Ints) -> list[list[int]]:
        parts = neighbours.in_parts(pairs, PAIRS_AT_ONCE)
        return [p for some in parts for p in some[same_photo(*pictures[some.T])].tolist()]

    linked: dict[int, set[int]] = defaultdict(set)
    for one, other in confirmed(pairs):
        linked[one].add(other)
        linked[other].add(one)
    sets, taken = [], set[int]()
    for best in sorted(linked, key=(rank := lambda at: (-areas[at], -_bytes(firsts[at]), at))):
        if best not in taken:
            # A copy's copy must match the best one too, or a slow change would chain for ever.
            members, fresh = {best}, linked[best] - taken
            while fresh:
                members |= fresh
                further = set().union(*(linked[at] for at in fresh)) - members - taken
                asked = np.array([[best, at] for at in further], np.int64).reshape(-1, 2)
                fresh = {at for _, at in confirmed(asked)} if further else set()
            taken |= members
            sets.append(sorted(members, key=rank))
    sets += [[at] for at in range(len(alike)) if at not in taken]
    found = ([photos[row] for at in one for row in alike[at]] for one in sorted(sets))
    return [one for one in found if len(one) > 1]


def _proposed(unit: Floats) -> Ints:
    """Standardising gives a voice to the quiet features, which hold texture and layout."""
    some, random = neighbours.sample(unit, 4096), np.random.default_rng(0)
    axes = random.standard_normal((unit.shape[1], DIRECTIONS), np.float32)
    axes /= (spread := some.std(axis=0)[:, None]) + 0.1 * spread.mean() + 1e-9
    pairs = neighbours.near_pairs(neighbours.projected(unit, some.mean(axis=0), axes), NEIGHBOURS)
    return pairs[neighbours.cosines(unit, pairs) >= LEAST_COSINE]


def _thumbnails(
    photos: Sequence[PhotoRef], rows: Sequence[int], progress: Progress
) -> tuple[Pixels, Floats]:
    """Each photo's small picture and number of pixels. Those not among `rows` are left blank."""
    pictures, areas = np.zeros((len(photos), 3, SIDE, SIDE), np.uint8), np.zeros(len(photos), "f")
    rows = [row for row in rows if not photos[row].is_features]
    cache = FeatureCache(_Thumbnails(progress=progress), "thumbnails")
    contents = (photos[row].open() if photos[row].times else photos[row].content for row in rows)
    with progress.bar("Comparing", len(rows), "photos") as advance:
        for row, one in zip(rows, cache.stream(contents), strict=True):  # type: ignore[arg-type]
            advance(1)
            if isinstance(one, Cached):
                colours = one.features[1:].astype("<u4").view(np.uint8).reshape(SIDE, SIDE, 4)
                areas[row], pictures[row] = one.features[0], colours.transpose(2, 0, 1)[:3]
    return pictures, areas


class _Thumbnails(Perceiver):
    """As a perceiver, so that the cache keeps them. A float32 holds a pixel's 24 bits exactly."""

    @property
    def space(self) -> Space:
        return {"side": SIDE}

    def perceive(self, objects: Sequence[Object]) -> Floats:
        from PIL import Image

        rows = []
        for thing in objects:
            area = int(np.prod(read_frame(thing)[:2])) if isinstance(thing, Path) else 0
            image = Image.fromarray(read_image(thing, 8 * SIDE))  # type: ignore[arg-type]
            small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
            rows.append(np.append(area or np.prod(image.size), small @ [1, 2**8, 2**16]))
        return np.array(rows, np.float32)


def _bytes(photo: PhotoRef) -> int:
    return photo.file.stat().st_size if photo.file and photo.file.is_file() else 0
