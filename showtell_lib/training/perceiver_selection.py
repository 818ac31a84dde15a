"""A first `teach` fixes a file's feature space, so it cross-validates the settings left open."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Registry, UnreadableObject, UsageError, read_image
from core.settings import Choice
from showtell_lib.features.extractor import FeatureExtractor, Perceived
from showtell_lib.features.inputs import is_features
from showtell_lib.features.space import FeatureSpace
from showtell_lib.storage.records import Example, Family
from showtell_lib.storage.words_file import in_ram
from showtell_lib.training.draft import DEFAULT_LEARNER, Draft
from showtell_lib.training.fit import cross_validate

PHOTOS_COMPARED = 200
SMALLEST_GAIN = 0.002
"""In Brier score. Where the words are so nearly perfect that it can't be had, nothing is tried."""
STANDARD_ERRORS = {"fit": 2.0, "layers": 0.5}
"""By how much an alternative must win. On few photos, the worse one often leads by chance. A wrong
`fit` is costly, while a layer only adds to the features."""
MIDDLE_LAYER = 6


def default_space(extractor: FeatureExtractor, photos: Sequence[Any] = ()) -> FeatureSpace:
    """What a new file starts from."""
    choice = extractor.first_choice()
    if _is_open("fit", choice, extractor) and not any(map(is_features, photos)):
        choice = _changed(choice, "fit", "squash")
    return extractor.new_space(choice)


def better_space(
    space: FeatureSpace, draft: Draft, photos: Mapping[str, Any], extractor: FeatureExtractor
) -> FeatureSpace:
    """`space`, with each alternative that the default learner does clearly better with.

    `photos` has the photo of each of the draft's examples, by hash.
    """
    sample = _sample(draft)
    keys = sorted({one.hash for _, examples in sample for one in examples})
    chosen = [photos[key] for key in keys]
    if not chosen or any(map(is_features, photos.values())):
        return space
    best = None
    for name, value in _alternatives(space.perceiver, draft, chosen, extractor):
        if best is None:
            features = {key: draft.examples[key].features for key in keys}
            best = _losses(sample, features, space, extractor)
        if best.mean() < SMALLEST_GAIN:
            break
        try:
            other = extractor.new_space(_changed(space.perceiver, name, value))
        except UsageError:  # This model has no such layer.
            continue
        outcomes = extractor.extract(chosen, other)
        features = {one.key: one.features for one in outcomes if isinstance(one, Perceived)}
        if list(features) != keys:  # A file has changed since it was first read.
            break
        losses = _losses(sample, features, other, extractor)
        gains = best - losses
        if gains.mean() > max(
            SMALLEST_GAIN, STANDARD_ERRORS[name] * gains.std() / len(keys) ** 0.5
        ):
            space, best = other, losses
            extractor.progress.note(
                f"Cross-validation chose perceiver.{name}={value} for this file."
            )
    return space


def _alternatives(
    choice: Choice, draft: Draft, photos: Sequence[Any], extractor: FeatureExtractor
) -> Iterator[tuple[str, str]]:
    if _is_open("fit", choice, extractor) and not all(map(_is_square, photos)):
        yield "fit", "pad"
    # A middle layer keeps counts, colours and textures that the last one loses. Texts have none.
    learners = Registry.installed().learners
    needs_text = any(learners[one.learner.name].needs_text for one in draft.families.values())
    if _is_open("layers", choice, extractor) and not needs_text:
        yield "layers", str(MIDDLE_LAYER)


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
    context = extractor.context(space, in_ram())
    totals = dict.fromkeys(features, 0.0)
    for family, examples in sample:
        examples = [attrs.evolve(one, features=features[one.hash]) for one in examples]
        validation = cross_validate(family, examples, context)
        for key, loss in zip(validation.keys, validation.losses, strict=True):
            totals[key] += loss / len(sample)
    return np.array(list(totals.values()))


def _sample(draft: Draft) -> list[tuple[Family, list[Example]]]:
    """The families that can be learned, each with a share of its words' examples."""
    sample = []
    for name, family in draft.families.items():
        if outcomes := family.outcomes:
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
