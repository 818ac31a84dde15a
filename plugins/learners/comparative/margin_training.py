"""The loss and the training of `comparative-margin`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from core import Context, Examples, Floats
from core.types import Arrays, Ints
from plugins.devices import torch_device
from plugins.learners.comparative.impression import Impression
from plugins.learners.comparative.margin import ACCENT, MarginSettings
from plugins.learners.comparative.network import Network
from plugins.learners.comparative.syllabus import Syllabus
from plugins.learners.comparative.trainee import Trainee, distances, gather
from plugins.learners.standardising import Standardiser
from plugins.learners.training import Group, annealed, array, descend

SAMPLE = 1024
"""How many of a word's pairs give its centroid and its impression."""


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
    syllabi = [Syllabus.draw(lesson, word, settings, context) for word in modules]
    table, rows = _pooled(lesson.percepts, syllabi)
    device = torch_device(context.device)
    features = torch.tensor(standardiser.apply(table), device=device)
    trainee = Trainee(Network.stack(starts), device)
    buffer = features.new_empty((*rows.shape[1:], features.shape[1]))

    def losses() -> Iterator[Tensor]:
        for step in torch.tensor(rows, device=device):
            drawn = gather(features, step, buffer)
            pairs, transplant = drawn[:, :2], drawn[:, 2:3].sub_(drawn[:, 3:])
            moved = pairs.add_(transplant, alpha=settings.transplant).flatten(1, 2)
            similar, different = trainee.encode(moved).chunk(2, dim=1)
            yield margin_loss(similar, different, settings.sharpness, settings.pairing)

    # Decay would only shrink the filter, which editing needs as a mask.
    weights = dict(trainee.parameters)
    mask = weights.pop("filter")
    with context.progress.bar(f"Learning {len(modules)} words", settings.steps, "steps") as advance:
        rate = annealed(settings.rate, settings.steps)
        descend([mask, Group(weights.values(), decay=settings.decay)], losses(), rate, advance)
    trained = trainee.network().for_raw(standardiser)
    return [
        _finished(
            trained.module(index),
            syllabus,
            lesson.percepts,
            settings,
            context.random("impression", word),
        )
        for index, (word, syllabus) in enumerate(zip(modules, syllabi, strict=True))
    ]


def _pooled(percepts: Floats, syllabi: Sequence[Syllabus]) -> tuple[Floats, Ints]:
    """A table of the percepts and all the dreams, and rows of it [steps, words, 4, batch]."""
    rows, earlier_dreams = [], 0
    for own in syllabi:
        numbers = np.hstack([own.positives[:, None], own.negatives[:, None], own.donors])
        rows.append(numbers + earlier_dreams * (numbers >= len(percepts)))
        earlier_dreams += len(own.dreams)
    return np.vstack([percepts, *(own.dreams for own in syllabi)]), np.stack(rows, axis=1)


def _finished(
    module: Arrays,
    syllabus: Syllabus,
    percepts: Floats,
    settings: MarginSettings,
    random: np.random.Generator,
) -> Arrays:
    """A trained module, with its centroid, accent and impression."""
    positives, negatives = syllabus.sample(percepts, SAMPLE)
    arrays = {**module, "centroid": Network.stack([module]).encode(positives)[0].mean(axis=0)}
    step = np.linalg.norm(positives - negatives, axis=1).mean()
    arrays[ACCENT] = step * _way_in(arrays, negatives)
    if settings.impression:
        pairs = np.hstack([positives, negatives])
        arrays |= Impression.fit(pairs, settings.impression, syllabus.count, random).to_arrays()
    return arrays


def _way_in(module: Arrays, negatives: Floats) -> Floats:
    """The unit direction that, on average, brings the negatives nearest to the word's centroid."""
    trainee = Trainee(Network.stack([module]), torch.device("cpu"))
    shift = torch.zeros(negatives.shape[1], requires_grad=True)
    codes = trainee.encode((torch.tensor(negatives) + shift)[None])
    [slope] = torch.autograd.grad(
        distances(codes, torch.tensor(module["centroid"])[None]).sum(), shift
    )
    return array(-normalize(slope, dim=0))
