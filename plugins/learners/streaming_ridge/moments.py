"""All that ridge regression needs to know of a family's examples, and the regression itself."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Entry, Floats
from core.types import Ints
from plugins.support.standardisation import Standardiser

Label: TypeAlias = str | None
"""A word, or None for an object that has none of its family's words."""

LEAST_NOISE = 1e-3
"""The variance taken for a fit that is all but perfect."""


@attrs.frozen(eq=False)
class Moments:
    labels: Sequence[Label]
    sizes: Ints  # [labels]
    sums: NDArray[Any]  # [labels, dim]
    scatter: Floats  # [dim, dim], about the mean of all the examples

    @classmethod
    def of(cls, percepts: Floats, labels: Sequence[Label]) -> Self:
        """From one label for each percept."""
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        classes = np.array([places[label] for label in labels])
        sums = [percepts[classes == one].sum(axis=0, dtype=np.float64) for one in places.values()]
        centred = percepts - (np.sum(sums, axis=0) / len(percepts)).astype(np.float32)
        return cls(list(places), np.bincount(classes), np.stack(sums), centred.T @ centred)

    @property
    def count(self) -> int:
        return int(self.sizes.sum())

    @property
    def mean(self) -> NDArray[Any]:
        return np.asarray(self.sums.sum(axis=0) / self.count)

    def joined(self, other: Self) -> Self:
        """The moments of both sets of examples together."""
        labels = list(dict.fromkeys([*self.labels, *other.labels]))
        sizes, sums = np.zeros(len(labels), np.int64), np.zeros((len(labels), len(self.scatter)))
        for part in (self, other):
            rows = [labels.index(label) for label in part.labels]
            sizes[rows] += part.sizes
            sums[rows] += part.sums
        weight = self.count * other.count / (self.count + other.count)
        gap = (weight**0.5 * (self.mean - other.mean)).astype(np.float32)
        return type(self)(labels, sizes, sums, self.scatter + other.scatter + np.outer(gap, gap))

    def regression(self, alpha: float) -> tuple[Floats, Floats, float]:
        """Weights [labels, dim] and biases, which estimate each label's 1 or 0, and a precision.

        That is one over the variance which the fit leaves. Multiplied by it, the estimates are a
        Gaussian's log likelihoods, so a family that fits well is sure of itself.
        """
        standardiser = Standardiser.of(self.mean, np.sqrt(np.diag(self.scatter) / self.count))
        scale = standardiser.scale.astype(np.float64)
        system = self.scatter / np.outer(scale, scale)
        system[np.diag_indices_from(system)] += alpha
        products = (self.sums - np.outer(self.sizes, self.mean)) / scale
        weights = np.linalg.solve(system, products.T).T
        shares = self.sizes / self.count
        left = (shares * (1 - shares)).sum() - (weights * products).sum() / self.count
        noise = max(left / (len(shares) - 1), LEAST_NOISE)
        return *standardiser.to_raw(weights, shares), 1 / noise

    def to_entry(self) -> Entry:
        arrays = attrs.asdict(self, recurse=False)
        return Entry({"labels": arrays.pop("labels")}, arrays)

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls(entry.manifest["labels"], **entry.arrays)
