"""A first `teach` fixes a file's feature space, so it cross-validates the settings left open."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Registry, UsageError
from core.errors import UnreadableObject
from core.images import read_image
from core.settings import Choice
from showtell_lib.decisions.records import Settings
from showtell_lib.features.extractor import FeatureExtractor, Seen, is_features
from showtell_lib.training.fit import cross_validate
from showtell_lib.training.labels import DEFAULT_LEARNER, Ledger

PHOTOS_COMPARED = 200
SMALLEST_GAIN = 0.002
"""In Brier score. Where the words are so nearly perfect that it can't be had, nothing is tried."""
STANDARD_ERRORS = {"fit": 2.0, "layers": 0.5}
"""By how much an alternative must win. On few photos, the worse one often leads by chance. A wrong
`fit` is costly, while a layer only adds to the features."""
MIDDLE_LAYER = 6


def first_settings(extractor: FeatureExtractor, photos: Sequence[Any]) -> Settings:
    """What a new file starts from. The features' length is not known yet."""
    choice = extractor.first_choice()
    if _is_open("fit", choice, extractor) and not any(map(is_features, photos)):
        choice = _changed(choice, "fit", "squash")
    return _settings(choice, extractor)


def better_settings(
    settings: Settings, ledger: Ledger, seen: Mapping[str, Seen], extractor: FeatureExtractor
) -> Settings:
    """`settings`, with each alternative that the default learner does clearly better with."""
    sample = _sample(ledger)
    keys = sorted({key for labels in sample.values() for key in labels.by_photo})
    photos = [seen[key].photo for key in keys]
    if not photos or any(is_features(one.photo) for one in seen.values()):
        return settings
    best = None
    for name, value in _alternatives(settings.perceiver, ledger, photos, extractor):
        if best is None:
            best = _losses(sample, {key: seen[key] for key in keys}, settings, extractor)
        if best.mean() < SMALLEST_GAIN:
            break
        try:
            other = _settings(_changed(settings.perceiver, name, value), extractor)
        except UsageError:  # This model has no such layer.
            continue
        again = {
            one.key: one for one in extractor.look_at_all(photos, other) if isinstance(one, Seen)
        }
        if list(again) != keys:  # A file has changed since it was first read.
            break
        losses = _losses(sample, again, other, extractor)
        gains = best - losses
        if gains.mean() > max(
            SMALLEST_GAIN, STANDARD_ERRORS[name] * gains.std() / len(keys) ** 0.5
        ):
            settings, best = other, losses
            extractor.progress.note(
                f"Cross-validation chose perceiver.{name}={value} for this file."
            )
    return settings


def _alternatives(
    choice: Choice, ledger: Ledger, photos: Sequence[Any], extractor: FeatureExtractor
) -> Iterator[tuple[str, str]]:
    if _is_open("fit", choice, extractor) and not all(map(_is_square, photos)):
        yield "fit", "pad"
    # A middle layer keeps counts, colours and textures that the last one loses. Texts have none.
    learners = Registry.installed().learners
    needs_text = any(learners[labels.learner.name].needs_text for labels in ledger.values())
    if _is_open("layers", choice, extractor) and not needs_text:
        yield "layers", str(MIDDLE_LAYER)


def _is_open(name: str, choice: Choice, extractor: FeatureExtractor) -> bool:
    return name in choice.settings and name not in extractor.settings


def _changed(choice: Choice, name: str, value: str) -> Choice:
    return Choice(choice.name, {**choice.settings, name: value})


def _settings(choice: Choice, extractor: FeatureExtractor) -> Settings:
    return Settings(choice, dict(extractor.perceiver(choice).space), 0)


def _losses(
    sample: Ledger, seen: Mapping[str, Seen], settings: Settings, extractor: FeatureExtractor
) -> NDArray[Any]:
    """[seen] each photo's out-of-fold Brier score, averaged over the families."""
    context = extractor.context(settings, Registry.installed().memories["ram"].create())
    features = {key: one.features for key, one in seen.items()}
    totals = dict.fromkeys(seen, 0.0)
    for labels in sample.values():
        validation = cross_validate(labels, features, context)
        for key, loss in zip(validation.keys, validation.losses, strict=True):
            totals[key] += loss / len(sample)
    return np.array(list(totals.values()))


def _sample(ledger: Ledger) -> Ledger:
    """The families that can be learned, with a share of each word's photos."""
    sample = {}
    for name, labels in ledger.items():
        if outcomes := labels.outcomes:
            share = max(PHOTOS_COMPARED // len(outcomes), 5)
            taken: Counter[str] = Counter()
            by_photo = {}
            for key, label in sorted(labels.by_photo.items()):
                taken[label] += 1
                if label in outcomes and taken[label] <= share:
                    by_photo[key] = label
            sample[name] = attrs.evolve(labels, by_photo=by_photo, learner=DEFAULT_LEARNER)
    return sample


def _is_square(photo: Any) -> bool:
    try:
        height, width = read_image(photo).shape[:2]
    except UnreadableObject:
        return True
    return bool(height == width)
