"""Training on standardised features, while storing weights that take raw ones."""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Floats


@attrs.frozen(eq=False)
class Standardiser:
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, percepts: Floats) -> Self:
        mean = percepts.mean(axis=0, dtype=np.float64)
        return cls.of(mean, percepts.std(axis=0, dtype=np.float64))

    @classmethod
    def of(cls, mean: NDArray[Any], deviation: NDArray[Any]) -> Self:
        """A feature that barely varies is left unscaled, so that its noise is not blown up."""
        varies = deviation > 1e-4 * max(np.abs(mean).mean(), deviation.mean())
        return cls(mean.astype(np.float32), np.where(varies, deviation, 1).astype(np.float32))

    def apply(self, percepts: Floats) -> Floats:
        return (percepts - self.mean) / self.scale

    def to_raw(self, weights: NDArray[Any], biases: NDArray[Any]) -> tuple[Floats, Floats]:
        """The layer (weights [..., out, dim]) that does to raw features what this one does to
        standardised ones."""
        raw = weights.astype(np.float64) / self.scale
        return raw.astype(np.float32), (biases - raw @ self.mean).astype(np.float32)

    def from_raw(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        """The inverse of `to_raw`."""
        shifted = biases + weights.astype(np.float64) @ self.mean
        return weights * self.scale, shifted.astype(np.float32)
