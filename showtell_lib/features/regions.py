"""From photos to regions, through the feature cache."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import chunked, map_reduce

from core import Regions, UnreadableObject, UsageError
from core.regions import PackedRegions
from showtell_lib.features.cache import FeatureCache
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.inputs import is_features
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import Photo


class Located(NamedTuple):
    photo: Any
    key: str
    regions: Regions


def by_photo(rows: Iterable[Photo]) -> list[list[Photo]]:
    """A source has a row for each object. These are the rows of each photo."""
    groups = map_reduce(rows, lambda r: r.image if isinstance(r.image, Path) else id(r.image))
    return list(groups.values())


def each_regions(
    photos: Iterable[Any], space: FeatureSpace, extractor: FeatureExtractor
) -> Iterator[Located | UnreadableObject]:
    """One outcome for each photo, in order."""
    cache = FeatureCache(PackedRegions(extractor.perceiver(space)), space.perceiver.name)
    for batch in chunked(photos, cache.perceiver.batch_size):
        if any(map(is_features, batch)):
            raise UsageError(
                "Objects are looked for in photos, and floats are features. Use uint8."
            )
        percepts = cache.stream(one for one in batch if not isinstance(one, UnreadableObject))
        for photo in batch:
            if isinstance(photo, UnreadableObject):
                yield photo
            elif isinstance(percept := next(percepts), UnreadableObject):
                yield UnreadableObject(photo, percept.reason)
            else:
                yield Located(photo, percept.key, Regions.unpack(percept.features))
