"""The gradient descent that the learners share."""

import math
from collections.abc import Callable, Iterable, Iterator

import attrs
import numpy as np
import torch
from torch import Tensor

from core import Floats
from core.types import Ints


@attrs.frozen
class Group:
    """Parameters with a weight decay, or a multiple of the rate, of their own."""

    parameters: Iterable[Tensor]
    pace: float = 1.0
    decay: float = 0.0


def adam(parameters: Iterable[Tensor | Group]) -> torch.optim.Optimizer:
    given = list(parameters)
    groups = [own for own in given if isinstance(own, Group)]
    groups.append(Group([own for own in given if isinstance(own, Tensor)]))
    return torch.optim.AdamW(
        [{"params": list(g.parameters), "weight_decay": g.decay, "pace": g.pace} for g in groups],
        fused=True,
    )


def descend(
    optimiser: torch.optim.Optimizer,
    losses: Iterable[Tensor],
    rate: Callable[[int], float],
    advance: Callable[[int], object],
) -> Floats:
    """Take one step on each of `losses`, which is evaluated lazily. Returns them all.

    A loss may be a vector with an entry for each word. Adam treats every parameter apart, so
    words that share no parameter then train just as they would alone.
    """
    history = []
    for step, loss in enumerate(losses):
        for group in optimiser.param_groups:
            group["lr"] = rate(step) * group["pace"]
        optimiser.zero_grad()
        loss.sum().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        history.append(loss.detach())
        advance(1)
    return array(torch.stack(history))


def constant(rate: float) -> Callable[[int], float]:
    return lambda _step: rate


def annealed(rate: float, steps: int) -> Callable[[int], float]:
    """A rise over the first twentieth of the steps, then a cosine fall to nothing."""
    return lambda step: (
        rate * min(1, 20 * (step + 1) / steps) * (1 + math.cos(math.pi * step / steps)) / 2
    )


def minibatches(count: int, size: int, epochs: int, random: np.random.Generator) -> Iterator[Ints]:
    """Row numbers, shuffled anew each epoch. There are `epochs * ceil(count / size)` batches."""
    for _ in range(epochs):
        yield from np.split(random.permutation(count), range(size, count, size))


def trainable(values: Floats, device: torch.device) -> Tensor:
    return torch.tensor(values, device=device, requires_grad=True)


def array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy()
