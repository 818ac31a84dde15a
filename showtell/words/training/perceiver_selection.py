"""A first `teach` fixes a file's feature space, so it chooses the settings left open."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Registry, UnreadableObject, UsageError, read_image
from core.settings import Choice
from showtell.words.storage.records import FEWEST_PHOTOS, Example, Family
from showtell.words.storage.words_file import in_ram
from showtell.words.training.draft import DEFAULT_LEARNER, Draft
from showtell.words.training.fit import cross_validate
from showtell_lib.features.extractor import FeatureExtractor, Perceived
from showtell_lib.features.inputs import is_features
from showtell_lib.features.space import FeatureSpace

PHOTOS_COMPARED = 200
SMALLEST_GAIN = 0.002
"""In Brier score. Where the words are so nearly perfect that it can't be had, nothing is tried."""
STANDARD_ERRORS = 2.0
"""By how much padding must win. On few photos, the worse way often leads by chance."""
MIDDLE_LAYER = 6
"""It keeps counts, colours and textures that the last layer loses, and costs no more time."""


def default_space(
    extractor: FeatureExtractor, photos: Sequence[Any] = (), *, boxes: bool = False
) -> FeatureSpace:
    """What a new file starts from."""
    choice = extractor.first_choice(boxes=boxes)
    if boxes or any(map(is_features, photos)):
        return extractor.new_space(choice)
    if _chooses_fit(choice, extractor):
        choice = _changed(choice, "fit", "squash")
    if _is_open("layers", choice, extractor):
        with suppress(UsageError):  # This model has no such layer.
            return extractor.new_space(_changed(choice, "layers", str(MIDDLE_LAYER)))
    return extractor.new_space(choice)


def better_space(
    space: FeatureSpace, draft: Draft, photos: Mapping[str, Any], extractor: FeatureExtractor
) -> FeatureSpace:
    """`space`, or the same with photos padded, if the default learner does clearly better so.

    `photos` has the photo of each of the draft's examples, by hash.
    """
    sample = _sample(draft)
    keys = sorted({one.hash for _, examples in sample for one in examples})
    chosen = [photos[key] for key in keys]
    if (
        space.objects
        or not _chooses_fit(space.perceiver, extractor)
        or any(map(is_features, photos.values()))
        or all(map(_is_square, chosen))
    ):
        return space
    squashed = _losses(
        sample, {key: draft.examples[key].features for key in keys}, space, extractor
    )
    if squashed.mean() < SMALLEST_GAIN:
        return space
    padded = extractor.new_space(_changed(space.perceiver, "fit", "pad"))
    outcomes = extractor.extract(chosen, padded)
    features = {one.key: one.features for one in outcomes if isinstance(one, Perceived)}
    if list(features) != keys:  # A file has changed since it was first read.
        return space
    gains = squashed - _losses(sample, features, padded, extractor)
    if gains.mean() <= max(SMALLEST_GAIN, STANDARD_ERRORS * gains.std() / len(keys) ** 0.5):
        return space
    extractor.progress.note("Cross-validation chose perceiver.fit=pad for this file.")
    return padded


def _chooses_fit(choice: Choice, extractor: FeatureExtractor) -> bool:
    perceiver = Registry.installed().perceivers[choice.name].load()
    return _is_open("fit", choice, extractor) and not perceiver.keeps_own_framing


def _is_open(name: str, choice: Choice, extractor: FeatureExtractor) -> bool:
    return name in choice.settings and name not in extractor.settings


def _changed(choice: Choice, name: str, value: str) -> Choice:
    return Choice(choice.name, {**choice.settings, name: value})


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


def _is_square(photo: Any) -> bool:
    try:
        height, width = read_image(photo).shape[:2]
    except UnreadableObject:
        return True
    return bool(height == width)
