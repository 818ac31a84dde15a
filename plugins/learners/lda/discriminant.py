"""Shrunk linear discriminants, and what they say of each example when it is left out.

The classes are Gaussians with equal priors and one covariance, shrunk towards a sphere:

    Σ = (1 − shrinkage) S + shrinkage (tr S / dim) I
    δₖ(x) = μₖᵀ Σ⁻¹ (x − μₖ / 2) + c / 2nₖ

The last term is not in the textbook. A mean of nₖ examples carries noise, which adds c / nₖ to
μₖᵀ Σ⁻¹ μₖ, where c is a new example's expected squared distance from its true mean. With many
features and few examples, that would count heavily against the rarer words.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from core.types import Ints

FEW_ROWS, MOST_HELD_OUT = 1_000, 2_000

_thread_pools = cache(ThreadpoolController)


def threads_for(rows: int) -> AbstractContextManager[Any]:
    """On small systems threads gain nothing, and on a busy machine they wait for each other."""
    return _thread_pools().limit(limits=1 if rows < FEW_ROWS else None, user_api="blas")  # type: ignore[no-any-return]


def held_out_rows(count: int) -> Ints:
    """All of them, or a sample that is always the same."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_HELD_OUT])


@attrs.frozen(eq=False)
class Discriminant:
    """δ, up to one factor."""

    weights: NDArray[Any]
    means: NDArray[Any]
    """Both are [classes, dim]."""
    biases: NDArray[Any]
    held_out: NDArray[Any]
    """[held_out_rows, classes] δ of each by the rest, up to a constant. 0 if alone in its class."""
    noise: float = 0.0
    """c"""
    precision: NDArray[Any] | None = None
    """[dim, dim] Σ⁻¹, if it was asked for."""

    @classmethod
    def fit(
        cls, x: NDArray[Any], classes: Ints, shrinkage: float, *, with_precision: bool = False
    ) -> Self:
        """`classes` numbers each row's class from 0, and skips no number."""
        sizes = np.bincount(classes)
        own = np.eye(len(sizes), dtype=bool)[classes]
        means = own.T @ x / sizes[:, None]
        rows, dim = x.shape
        r = x - means.astype(x.dtype)[classes]
        out = held_out_rows(rows)
        residuals, own, classes = r[out], own[out], classes[out]
        if (spread := np.einsum("rd,rd->r", r, r).sum(dtype=np.float64) / dim) < 1e-9:
            biases = -np.square(means).sum(axis=1) / 2
            precision = np.eye(dim) if with_precision else None
            return cls(means, means, biases, np.zeros(own.shape), 0.0, precision)
        factor = max(1 - shrinkage, 1e-9) / (shrinkage * spread)
        r *= np.sqrt(factor)  # Σ ∝ I + rᵀr
        if rows < dim and not with_precision:  # Woodbury's identity gives the smaller system.
            inverse = np.linalg.inv(r @ r.T + np.eye(rows))
            weights, leverage = means - means @ r.T @ inverse @ r, 1 - np.diag(inverse)[out]
        else:
            inverse = np.linalg.inv(r.T @ r + np.eye(dim))
            weights, leverage = means @ inverse, (r[out] @ inverse * r[out]).sum(axis=1)

        # Sherman and Morrison's formula gives each row's distances as if it had been left out.
        others = sizes[classes] - 1
        stretch = np.where(others > 0, sizes[classes] / np.maximum(others, 1), 0)
        gain = stretch / (1 - stretch * leverage)
        length = leverage / factor
        noise = (gain * length)[others > 0].mean()
        along = residuals @ weights.T
        across = along[own][:, None] - along
        distances = length[:, None] + 2 * across + _between(weights, means)[classes] - noise / sizes
        distances += factor * gain[:, None] * np.square(length[:, None] + across)
        distances[own] = stretch * gain * length - noise / np.maximum(others, 1)
        biases = (noise / sizes - (weights * means).sum(axis=1)) / 2
        held_out = np.where(others[:, None] > 0, -distances / 2, 0)
        return cls(weights, means, biases, held_out, noise, inverse if with_precision else None)

    @property
    def margin(self) -> float:
        """By how much δ prefers a class's mean to the nearest other class, on average."""
        return float(np.sort(_between(self.weights, self.means), axis=1)[:, 1].mean() / 2)


def _between(weights: NDArray[Any], means: NDArray[Any]) -> NDArray[Any]:
    """[classes, classes] squared Mahalanobis distances."""
    products = weights @ means.T
    return np.asarray(np.diag(products)[:, None] + np.diag(products) - 2 * products)
