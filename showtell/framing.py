"""A first `teach` decides whether photos are squashed or padded to the perceiver's square."""

from collections import Counter
from collections.abc import Mapping

import attrs
import numpy as np

from core import Registry
from core.decisions.records import Settings
from core.errors import UnreadableObject
from core.images import read_image
from showtell.fitting import cross_validate
from showtell.ledger import DEFAULT_LEARNER, Ledger
from showtell.seeing import Eyes, Seen, is_features

PHOTOS_COMPARED = 200
STANDARD_ERRORS = 2.0
"""By how much padding must win. On few photos, the worse of the two often leads by chance."""


def new_settings(eyes: Eyes, fit: str | None) -> Settings:
    """The settings of a new file, with `fit` if it is open to choice. No width is known yet."""
    choice = eyes.first_choice(**({"fit": fit} if fit and fit_is_open(eyes) else {}))
    return Settings(choice, dict(eyes.perceiver(choice).space), 0)


def fit_is_open(eyes: Eyes) -> bool:
    return "fit" in eyes.first_choice().settings and "fit" not in eyes.settings


def padding_is_better(ledger: Ledger, squashed: Mapping[str, Seen], eyes: Eyes) -> bool:
    """Whether the default learner, cross-validated, does clearly better on padded photos."""
    sample = _sample(ledger)
    keys = sorted({key for labels in sample.values() for key in labels.by_photo})
    photos = [squashed[key].photo for key in keys]
    if not fit_is_open(eyes) or any(map(is_features, photos)) or all(map(_is_square, photos)):
        return False
    settings = new_settings(eyes, "pad")
    padded = {
        seen.key: seen for seen in eyes.look_at_all(photos, settings) if isinstance(seen, Seen)
    }
    if set(padded) != set(keys):  # A file changed since it was first read.
        return False
    context = eyes.context(settings, Registry.installed().memories["ram"].create())
    gains = dict.fromkeys(keys, 0.0)
    for sign, seen in ((1, squashed), (-1, padded)):
        features = {key: seen[key].features for key in keys}
        for labels in sample.values():
            validation = cross_validate(labels, features, context)
            for key, loss in zip(validation.keys, validation.losses, strict=True):
                gains[key] += sign * loss
    values = np.array(list(gains.values()))
    return bool(values.mean() > STANDARD_ERRORS * values.std() / np.sqrt(len(values)) + 1e-3)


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


def _is_square(photo: object) -> bool:
    try:
        height, width = read_image(photo).shape[:2]  # type: ignore[arg-type]
    except UnreadableObject:
        return True
    return bool(height == width)
