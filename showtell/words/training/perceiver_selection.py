"""A first `teach` fixes a file's feature space, so it chooses the settings left open."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Perceiver, Registry, UnreadableObject, UsageError
from core.settings import Choice
from core.types import Json
from showtell.words.storage.records import FEWEST_PHOTOS, Example, Family
from showtell.words.storage.words_file import in_ram
from showtell.words.training.draft import DEFAULT_LEARNER, Draft
from showtell.words.training.fit import cross_validate
from showtell.words.training.objects.boxes import unproposed
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef, by_photo
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import Source

PHOTOS_COMPARED = 200
SMALLEST_GAIN = 0.002
"""In Brier score. Where the words are so nearly perfect that it can't be had, nothing is tried."""
STANDARD_ERRORS = 2.0
"""By how much the other settings must win. On few photos, the worse way often leads by chance."""
SCENES_COMPARED = 4
LEAST_GAIN_IN_BOXES = 0.1
"""The share of the taught boxes that a costlier way must add to those that are proposed."""


def default_space(
    extractor: FeatureExtractor, *, boxes: bool = False, grid: bool = False, features: bool = False
) -> FeatureSpace:
    """What a new file starts from. Where `features` are given, they were made with the defaults."""
    if extractor.kept_space:
        return extractor.kept_space
    choice = extractor.first_choice(boxes=boxes, grid=grid)
    wishes = {} if features else _plugin(choice).teaching_settings
    for name, value in _left_open(wishes, extractor).items():
        with suppress(UsageError):  # This model cannot have it.
            choice = extractor.new_space(_changed(choice, {name: value})).perceiver
    return extractor.new_space(choice)


def better_space(
    space: FeatureSpace, draft: Draft, photos: Mapping[str, PhotoRef], extractor: FeatureExtractor
) -> FeatureSpace:
    """`space`, or that of the perceiver's `oblong_settings`, if it does clearly better.

    `photos` has the photo of each of the draft's examples, by hash.
    """
    changes = _left_open(_plugin(space.perceiver).oblong_settings, extractor)
    if not changes or any(one.is_features for one in photos.values()):
        return space
    sample = _sample(draft)
    keys = sorted({one.hash for _, examples in sample for one in examples})
    if all(map(_is_square, chosen := [photos[key] for key in keys])):
        return space
    usual = _losses(sample, {key: draft.examples[key].features for key in keys}, space, extractor)
    if usual.mean() < SMALLEST_GAIN:
        return space
    other = extractor.new_space(_changed(space.perceiver, changes))
    outcomes = extractor.extract(chosen, other)
    features = {one.photo.key: one.pooled for one in outcomes if isinstance(one, Percept)}
    if list(features) != keys:  # A file has changed since it was first read.
        return space
    gains = usual - _losses(sample, features, other, extractor)
    if gains.mean() <= max(SMALLEST_GAIN, STANDARD_ERRORS * gains.std() / len(keys) ** 0.5):
        return space
    extractor.progress.note(f"Cross-validation chose {_as_flags(changes)} for this file.")
    return other


def finer_space(space: FeatureSpace, source: Source, extractor: FeatureExtractor) -> FeatureSpace:
    """`space`, or that of one of the perceiver's `finer_settings`, if the boxes are that small."""
    ways = [_left_open(way, extractor) for way in _plugin(space.perceiver).finer_settings]
    groups = by_photo([row for row in source.photos if row.box and row.labels])
    if not (groups and any(ways)):
        return space
    sample = [*groups][:: -(-len(groups) // SCENES_COMPARED)]

    def share_missed(space: FeatureSpace) -> float:
        seen = zip(sample, extractor.extract(sample, space), strict=True)
        flags = [unproposed(groups[ref], one) for ref, one in seen if isinstance(one, Percept)]
        return float(np.concatenate(flags).mean()) if flags else 0.0

    best, missed, chosen = space, share_missed(space), None
    for changes in filter(None, ways):
        if missed < LEAST_GAIN_IN_BOXES:
            break
        other = extractor.new_space(_changed(space.perceiver, changes))
        if (fewer := share_missed(other)) <= missed - LEAST_GAIN_IN_BOXES:
            best, missed, chosen = other, fewer, changes
    if chosen:
        extractor.progress.note(f"The objects are small, so this file has {_as_flags(chosen)}.")
    return best


def _as_flags(settings: Json) -> str:
    return ", ".join(f"perceiver.{name}={value}" for name, value in settings.items())


def _plugin(choice: Choice) -> type[Perceiver]:
    return Registry.installed().perceivers[choice.name].load()


def _left_open(settings: Json, extractor: FeatureExtractor) -> Json:
    return {name: value for name, value in settings.items() if name not in extractor.settings}


def _changed(choice: Choice, settings: Json) -> Choice:
    return Choice(choice.name, {**choice.settings, **settings})


def _losses(
    sample: Sequence[tuple[Family, Sequence[Example]]],
    features: Mapping[str, Any],
    space: FeatureSpace,
    extractor: FeatureExtractor,
) -> NDArray[Any]:
    """[features] each photo's out-of-fold Brier score, averaged over the families."""
    text = any(family.reads_text for family, _ in sample)
    context = extractor.context(space, in_ram(), text=text)
    totals = dict.fromkeys(features, 0.0)
    for family, examples in sample:
        examples = [attrs.evolve(one, features=features[one.hash]) for one in examples]
        validation = cross_validate(family, examples, context)
        for key, loss in zip(validation.keys, validation.losses, strict=True):
            totals[key] += loss / len(sample)
    return np.array(list(totals.values()))


def _sample(draft: Draft) -> list[tuple[Family, list[Example]]]:
    """The families with enough photos, each with a share of its words' examples."""
    sample = []
    for name, family in draft.families.items():
        outcomes = [one for one in family.outcomes if family.counts.get(one, 0) >= FEWEST_PHOTOS]
        if len(outcomes) > 1:
            share = max(PHOTOS_COMPARED // len(outcomes), 5)
            taken: Counter[str] = Counter()
            examples = []
            for _, example in sorted(draft.examples.items()):
                if name in example.labels and (label := example.labels[name].strip()) in outcomes:
                    taken[label] += 1
                    examples += [example] if taken[label] <= share else []
            sample.append((attrs.evolve(family, learner=DEFAULT_LEARNER), examples))
    return sample


def _is_square(photo: PhotoRef) -> bool:
    try:
        height, width = photo.open().shape[:2]
    except UnreadableObject:
        return True
    return bool(height == width)
