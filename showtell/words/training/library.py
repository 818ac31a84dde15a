"""Perceiving a sample of the unlabelled photos that `tell` and `teach` are given."""

import zlib
from collections.abc import Sequence

from core import Floats, UsageError
from showtell.words.storage.library import MOST_PHOTOS, add_to_library
from showtell.words.training.draft import Draft
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import readable
from showtell_lib.features.photos import PhotoRef
from showtell_lib.features.space import FeatureSpace


def perceive_library(
    photos: Sequence[PhotoRef] | None, space: FeatureSpace, extractor: FeatureExtractor
) -> dict[str, Floats]:
    """Features by key. A photo that cannot be read is named, and passed over."""
    if photos is None:
        return {}
    if space.objects or not extractor.embeds_text(space):
        raise UsageError(
            "A library helps with the names of whole photos, and this file's perceiver, "
            f"{space.perceiver.name}, does not read those. Leave out --library."
        )
    if len(photos) > MOST_PHOTOS:  # By name, so that the same ones are chosen the next time.
        photos = sorted(photos, key=lambda one: zlib.crc32(ascii(str(one)).encode()))[:MOST_PHOTOS]
    percepts = readable(list(extractor.extract(photos, space)), [], extractor.progress)
    if not percepts:
        raise UsageError("The library has no photo that can be read. Name a folder of photos.")
    return {one.photo.key: one.pooled for one in percepts}


def keep_library(draft: Draft, features: dict[str, Floats]) -> None:
    """If that adds any, every family that learns from names is fitted again."""
    if features and add_to_library(draft.memory, features):
        for name, family in draft.families.items():
            if family.reads_text:
                draft.touch(name, family.kind, updates=0)
                draft.outdated.add(name)
