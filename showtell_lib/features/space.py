"""A words file's feature space."""

import attrs

from core.settings import Choice
from core.types import Space


@attrs.frozen
class FeatureSpace:
    perceiver: Choice
    space: Space
    dim: int
    """0 until a first photo has been perceived."""
    objects: bool = False
    """Whether its words are of objects in photos, as they are if the perceiver gives regions."""
    grid: bool = False
    """Whether a photo is a grid of patches, as it is for a file with a normal word."""

    @property
    def has_regions(self) -> bool:
        return self.objects or self.grid
