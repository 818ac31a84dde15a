"""Adding examples to a fitted discriminant, and taking them away, without the others.

The classes' means move exactly, and the covariance stays as it was. When a mean μ moves by d, its
score changes by dᵀ Σ⁻¹ (x − μ − d / 2), and by the change in c / 2n.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from core.types import Arrays, Floats, Ints

FEWEST_EXAMPLES = 1_000
"""With fewer, learning again is quick, and the covariance would outweigh them in a file."""


class Statistics(NamedTuple):
    precision: NDArray[Any]
    """[dim, dim] Σ⁻¹, for the features that the words take and in the units of their scores."""
    noise: NDArray[Any]
    """c, in the same units."""
    sums: NDArray[Any]
    """[classes, dim]"""
    sizes: Ints

    @classmethod
    def of(cls, x: Floats, classes: Ints, precision: NDArray[Any], noise: float) -> Self:
        sizes = np.bincount(classes)
        sums = _sums(x, classes, len(sizes))
        return cls(precision.astype(np.float32), np.array([noise]), sums, sizes)

    def changed(self, x: Floats, classes: Ints, sign: int) -> Self:
        count = len(self.sizes)
        return self._replace(
            sums=self.sums + sign * _sums(x, classes, count),
            sizes=self.sizes + sign * np.bincount(classes, minlength=count),
        )

    def shift_to(self, new: Self) -> NDArray[Any]:
        """[classes, dim + 1] what to add to each class's weights and bias."""
        before, after = self.sums / self.sizes[:, None], new.sums / new.sizes[:, None]
        weights = (after - before).astype(np.float32) @ self.precision
        biases = self.noise * (1 / new.sizes - 1 / self.sizes) - (weights * (before + after)).sum(1)
        return np.column_stack([weights, biases / 2])

    def to_arrays(self) -> Arrays:
        """Each class's sum is apart, so that a change to one leaves the others as they are."""
        sums = {f"sum {one}": row for one, row in enumerate(self.sums)}
        return {"precision": self.precision, "noise": self.noise, "sizes": self.sizes, **sums}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        sums = np.stack([arrays[f"sum {one}"] for one in range(len(arrays["sizes"]))])
        return cls(arrays["precision"], arrays["noise"], sums, arrays["sizes"])


def _sums(x: Floats, classes: Ints, count: int) -> NDArray[Any]:
    return np.stack([x[classes == one].sum(axis=0, dtype=np.float64) for one in range(count)])
