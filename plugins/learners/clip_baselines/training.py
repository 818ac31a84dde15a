"""The schedule that appendix B gives every trained baseline: Adam at 1e-3 for 50 epochs."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import attrs
from attrs.validators import ge, gt

from core import UNLABELLED, Context, Examples, Floats

if TYPE_CHECKING:
    from torch import Tensor

Weights: TypeAlias = Mapping[str, "Tensor"]
Loss: TypeAlias = Callable[[Weights, "Tensor", "Tensor"], "Tensor"]
"""From the weights, percepts [batch, dim] and labels [batch, words], to a loss."""


@attrs.frozen(slots=False)
class FitSettings:
    hidden: int = attrs.field(default=128, validator=ge(1))
    """Units in the hidden layer."""
    epochs: int = attrs.field(default=50, validator=ge(1))
    """Passes over the lesson."""
    batch: int = attrs.field(default=128, validator=ge(1))
    """Examples in a step."""
    rate: float = attrs.field(default=1e-3, validator=gt(0))
    """The learning rate."""


def fit(
    start: Mapping[str, Floats],
    loss: Loss,
    lesson: Examples,
    words: Sequence[str],
    settings: FitSettings,
    context: Context,
) -> dict[str, Floats]:
    """The arrays of `start`, trained on minibatches of the lesson."""
    import torch

    from plugins.support.devices import torch_device
    from plugins.support.training import adam, array, constant, descend, minibatches, trainable

    device = torch_device(context.device)
    weights = {name: trainable(values, device) for name, values in start.items()}
    percepts = torch.tensor(lesson.percepts, device=device)
    labels = percepts.new_tensor(lesson.columns(words))
    batches = minibatches(len(lesson), settings.batch, settings.epochs, context.random("batches"))
    losses = (loss(weights, percepts[rows], labels[rows]) for rows in batches)
    steps = settings.epochs * math.ceil(len(lesson) / settings.batch)
    with context.progress.bar(f"Learning {len(words)} words", steps, "steps") as advance:
        descend(adam(weights.values()), losses, constant(settings.rate), advance)
    return {name: array(values) for name, values in weights.items()}


def yes_no_loss(logits: "Tensor", labels: "Tensor") -> "Tensor":
    """Binary cross-entropy for each word, averaged over its labelled rows."""
    from torch.nn.functional import binary_cross_entropy_with_logits

    labelled = labels != UNLABELLED
    each = binary_cross_entropy_with_logits(logits, labels.clamp(min=0), reduction="none")
    return (each * labelled).sum(dim=0) / labelled.sum(dim=0).clamp(min=1)
