"""The loss and the training of `comparative-margin`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from core import Context, Examples, Floats
from core.types import Arrays, Ints
from plugins.learners.comparative.margin_batches import Batches
from plugins.learners.comparative.network import Network
from plugins.learners.comparative.replay import ReplayModel
from plugins.learners.comparative.settings import DIRECTION, MarginSettings
from plugins.learners.comparative.torch_network import TorchNetwork, distances, gather
from plugins.support.devices import torch_device
from plugins.support.standardisation import Standardiser
from plugins.support.training import Group, adam, annealed, array, descend

SAMPLE = 1024
"""How many of a word's pairs give its centroid and its replay model."""


def margin_loss(similar: Tensor, different: Tensor, sharpness: float, pairing: float) -> Tensor:
    """For each word, the mean of s(d⁺ − 1) + s(1 − d⁻) + pairing · s(d⁺ − d⁻).

    d is the distance from the similarity batch's centroid, and s(x) = softplus(sharpness · x).
    """
    centroid = similar.mean(dim=1)
    near, far = (sharpness * distances(codes, centroid) for codes in (similar, different))
    sides = softplus(near - sharpness) + softplus(sharpness - far)
    return (sides + pairing * softplus(near - far)).mean(dim=1)


def train_words(
    lesson: Examples, modules: Mapping[str, Arrays], settings: MarginSettings, context: Context
) -> list[Arrays]:
    standardiser = Standardiser.fit(lesson.percepts)
    # A new module is drawn for standardised features already. A stored one takes raw features.
    starts = [
        Network.stack([own]).for_standardised(standardiser).module(0)
        if context.knows(word)
        else own
        for word, own in modules.items()
    ]
    word_batches = [Batches.draw(lesson, word, settings, context) for word in modules]
    table, rows = _pooled(lesson.percepts, word_batches)
    device = torch_device(context.device)
    features = torch.tensor(standardiser.apply(table), device=device)
    model = TorchNetwork(Network.stack(starts), device)
    buffer = features.new_empty((*rows.shape[1:], features.shape[1]))

    def losses() -> Iterator[Tensor]:
        for step in torch.tensor(rows, device=device):
            drawn = gather(features, step, buffer)
            pairs, transplant = drawn[:, :2], drawn[:, 2:3].sub_(drawn[:, 3:])
            moved = pairs.add_(transplant, alpha=settings.transplant).flatten(1, 2)
            similar, different = model.encode(moved).chunk(2, dim=1)
            yield margin_loss(similar, different, settings.sharpness, settings.pairing)

    # Decay would only shrink the filter, which editing needs as a mask.
    weights = dict(model.parameters)
    optimiser = adam([weights.pop("filter"), Group(weights.values(), decay=settings.decay)])
    with context.progress.bar(f"Learning {len(modules)} words", settings.steps, "steps") as advance:
        descend(optimiser, losses(), annealed(settings.rate, settings.steps), advance)
    trained = model.network().for_raw(standardiser)
    return [
        _finished(
            trained.module(index),
            batches,
            lesson.percepts,
            settings,
            context.random("impression", word),
        )
        for index, (word, batches) in enumerate(zip(modules, word_batches, strict=True))
    ]


def _pooled(percepts: Floats, word_batches: Sequence[Batches]) -> tuple[Floats, Ints]:
    """A table of the percepts and all that is replayed, and rows of it [steps, words, 4, batch]."""
    rows, offset = [], 0
    for own in word_batches:
        numbers = np.hstack([own.positives[:, None], own.negatives[:, None], own.donors])
        rows.append(numbers + offset * (numbers >= len(percepts)))
        offset += len(own.replayed)
    return np.vstack([percepts, *(own.replayed for own in word_batches)]), np.stack(rows, axis=1)


def _finished(
    module: Arrays,
    batches: Batches,
    percepts: Floats,
    settings: MarginSettings,
    random: np.random.Generator,
) -> Arrays:
    """A trained module, with its centroid, direction and replay model."""
    positives, negatives = batches.sample(percepts, SAMPLE)
    arrays = {**module, "centroid": Network.stack([module]).encode(positives)[0].mean(axis=0)}
    step = np.linalg.norm(positives - negatives, axis=1).mean()
    arrays[DIRECTION] = step * _descent_direction(arrays, negatives)
    if settings.impression:
        pairs = np.hstack([positives, negatives])
        arrays |= ReplayModel.fit(pairs, settings.impression, batches.count, random).to_arrays()
    return arrays


def _descent_direction(module: Arrays, negatives: Floats) -> Floats:
    """The unit direction that, on average, brings the negatives nearest to the word's centroid."""
    model = TorchNetwork(Network.stack([module]), torch.device("cpu"))
    shift = torch.zeros(negatives.shape[1], requires_grad=True)
    codes = model.encode((torch.tensor(negatives) + shift)[None])
    [slope] = torch.autograd.grad(
        distances(codes, torch.tensor(module["centroid"])[None]).sum(), shift
    )
    return array(-normalize(slope, dim=0))
