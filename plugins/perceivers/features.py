"""`features`: arrays that the user has computed, with a model that showtell never sees."""

from collections.abc import Sequence

import attrs
import numpy as np

from core import Floats, Perceiver, UnreadableObject, UsageError
from core.types import Object, Space


@attrs.frozen
class FeaturesSettings:
    name: str = ""
    """What made the features. Words taught under one name are refused under another."""


class Features(Perceiver):
    settings: FeaturesSettings
    batch_size = 1024

    @property
    def space(self) -> Space:
        return {"model": "your own features", "name": self.settings.name}

    def perceive(self, objects: Sequence[Object]) -> Floats:
        rows = [_row(thing) for thing in objects]
        if len(lengths := sorted({len(row) for row in rows})) > 1:
            raise UsageError(
                f"Some rows have {lengths[0]} features and some have {lengths[-1]}. Compute them "
                "all with one model."
            )
        return np.stack(rows) if rows else np.empty((0, 0), np.float32)


def _row(thing: object) -> Floats:
    if not (isinstance(thing, np.ndarray) and thing.ndim == 1 and thing.dtype.kind in "fiub"):
        raise UsageError(
            "These words are for your own features, so showtell has no model to look at a photo "
            "with. Give arrays that are computed as the taught ones were, or teach photos in "
            "another words file."
        )
    with np.errstate(over="ignore"):
        row = thing.astype(np.float32)
    if not (len(row) and np.isfinite(row).all()):
        raise UnreadableObject("a row of features", "it is empty, or holds NaN or infinity")
    return row
