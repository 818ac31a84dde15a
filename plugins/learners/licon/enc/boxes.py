"""Boxes, and how far one lies in another (appendix B.7).

The paper's overlap is a product of clamped widths. That has no gradient once two boxes are apart,
and underflows in many dimensions. Here a width is a softplus, and a volume is kept as its log.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

SOFTNESS = 0.25
"""The distance over which a box's wall fades, where a new box's offsets are 1."""


class Boxes(NamedTuple):
    centre: Tensor  # [boxes, dimensions]
    offset: Tensor  # [boxes, dimensions], above 0

    def take(self, rows: Tensor | list[int]) -> "Boxes":
        return Boxes(self.centre[rows], self.offset[rows])

    @property
    def low(self) -> Tensor:
        return self.centre - self.offset

    @property
    def high(self) -> Tensor:
        return self.centre + self.offset


def log_volume(low: Tensor, high: Tensor) -> Tensor:
    """Σ log softplus(high − low), up to a constant."""
    width = (high - low) / SOFTNESS
    # Far below zero, log softplus(x) is x, and computing it would underflow.
    soft = functional.softplus(width.clamp(min=-20)).log()
    return torch.where(width < -20, width, soft).sum(dim=-1)


def log_share(inner: Boxes, outer: Boxes) -> Tensor:
    """log(vol(inner ∩ outer) / vol(inner)) for each pair: 0 where `inner` is inside `outer`."""
    low, high = torch.maximum(inner.low, outer.low), torch.minimum(inner.high, outer.high)
    return log_volume(low, high) - log_volume(inner.low, inner.high)


def log_inside(points: Tensor, boxes: Boxes) -> Tensor:
    """The log probability that each point is between its box's walls in every dimension."""
    margins = (boxes.offset - (points - boxes.centre).abs()) / SOFTNESS
    return functional.logsigmoid(margins).sum(dim=-1)


def log_odds(log_probability: Tensor) -> Tensor:
    below_one = log_probability.clamp(max=-1e-6)
    return below_one - (-below_one.expm1()).log()
