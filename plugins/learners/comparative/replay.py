"""Generative replay: a word keeps one Gaussian over its aligned pairs, and no example."""

from typing import Self

import attrs
import numpy as np

from core import Floats
from core.types import Arrays

OVERSAMPLING = 8
EDIT_NOISE = 1.0
"""Noise assumed in an object being edited, as a share of each feature's variance. Without it, an
object unlike any that the word has met is pulled towards those that it has."""


@attrs.frozen(eq=False)
class ReplayModel:
    """A pair is a positive and its negative, laid end to end."""

    mean: Floats  # [2 * dim]
    axes: Floats  # [rank, 2 * dim], the main directions, each as long as its deviation
    residue: Floats  # [2 * dim], the deviation that the axes leave
    count: int
    """How many examples of the word lie behind it."""

    @classmethod
    def fit(cls, pairs: Floats, rank: int, count: int, random: np.random.Generator) -> Self:
        """From pairs [n, 2 * dim], by a randomised SVD of the standardised columns."""
        mean, scale = pairs.mean(axis=0), pairs.std(axis=0)
        centred = (pairs - mean) / np.where(scale > 0, scale, 1) / len(pairs) ** 0.5
        probes = random.standard_normal((len(pairs), rank + OVERSAMPLING), np.float32)
        basis = np.linalg.qr(centred @ (centred.T @ probes))[0]
        _, deviations, directions = np.linalg.svd(basis.T @ centred, full_matrices=False)
        axes = deviations[:rank, None] * directions[:rank]
        residue = np.sqrt(np.maximum(1 - np.square(axes).sum(axis=0), 0))
        return cls(mean, axes * scale, residue * scale, count)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """[count, 2 * dim] pairs drawn from it."""
        along = random.standard_normal((count, len(self.axes)), np.float32) @ self.axes
        rest = random.standard_normal((count, len(self.mean)), np.float32) * self.residue
        pairs: Floats = self.mean + along + rest
        return pairs

    def change(self, negatives: Floats) -> Floats:
        """[rows, dim] the expected positive less its negative, given each of `negatives`."""
        (mean_p, mean_n), (axes_p, axes_n) = np.split(self.mean, 2), np.hsplit(self.axes, 2)
        variance = np.square(np.split(self.residue, 2)[1], dtype=np.float64)
        noise = EDIT_NOISE * (variance + np.square(axes_n).sum(axis=0))
        weighted = axes_n / (variance + noise + 1e-12)
        precision = np.eye(len(axes_n)) + weighted @ axes_n.T
        along = np.linalg.solve(precision, weighted @ (negatives - mean_n).T).T
        change: Floats = (mean_p - mean_n + along @ (axes_p - axes_n)).astype(np.float32)
        return change

    def to_arrays(self) -> Arrays:
        fields = attrs.asdict(self, recurse=False)
        return {f"impression_{name}": np.asarray(value) for name, value in fields.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self | None:
        """The one in a word's arrays, if it kept one."""
        if "impression_mean" not in arrays:
            return None
        mean, axes, residue, count = (arrays[f"impression_{n}"] for n in attrs.fields_dict(cls))
        return cls(mean, axes, residue, int(count))
