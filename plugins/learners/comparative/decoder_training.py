"""Training decoders by editing and reconstruction (equations 3 to 5), with the filters frozen.

edit:        e_q ⊙ (1 − F_q) + Dec_p(Rep_p) ≈ e_p,  for e_q aligned with e_p
reconstruct: e_p ⊙ (1 − F_p) + Dec_p(Rep_p) ≈ e_p
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from core import Context, Examples, Floats
from core.types import Arrays
from plugins.learners.comparative.decoder import HIDDEN_WIDTHS, LAYERS, MEAN_PERCEPT
from plugins.learners.comparative.pairs import Pairs, family_members
from plugins.learners.comparative.settings import ModuleSettings
from plugins.support.devices import torch_device
from plugins.support.layers import fresh_layer
from plugins.support.training import adam, array, constant, descend, trainable

DROPOUT = 0.2
PAIRS_FOR_THE_TARGET = 8192


def train_decoders(
    lesson: Examples,
    words: Sequence[str],
    modules: Mapping[str, Arrays],
    settings: ModuleSettings,
    context: Context,
) -> list[Arrays]:
    """A decoder's arrays for each of `words`. `modules` holds all the lesson's trained words."""
    device = torch_device(context.device)
    randoms = [context.random("decoder", word) for word in words]
    targets = np.stack(
        [
            _target(lesson, word, modules, random)
            for word, random in zip(words, randoms, strict=True)
        ]
    )
    layers = []
    for shape in itertools.pairwise((settings.latent, *HIDDEN_WIDTHS, targets.shape[1])):
        weights, biases = zip(*(fresh_layer(*shape, random) for random in randoms), strict=True)
        layers.append((np.stack(weights), np.stack(biases)))
    trained = [(trainable(weight, device), trainable(bias, device)) for weight, bias in layers]
    centroids = torch.tensor(np.stack([modules[word]["centroid"] for word in words]), device=device)
    wanted = torch.tensor(targets, device=device)

    def losses() -> Iterator[Tensor]:
        for _ in range(settings.decoder_steps):
            values = centroids[:, None].expand(-1, settings.batch, -1)
            for weight, bias in trained[:-1]:
                values = torch.baddbmm(bias[:, None], values, weight.mT).relu()
                kept = np.stack([random.random(values.shape[1:], np.float32) for random in randoms])
                values = values * torch.tensor(kept >= DROPOUT, device=device) / (1 - DROPOUT)
            weight, bias = trained[-1]
            decoded = torch.baddbmm(bias[:, None], values, weight.mT)
            yield 2 * (decoded - wanted[:, None]).square().mean(dim=(1, 2))

    with context.progress.bar("Training decoders", settings.decoder_steps, "steps") as advance:
        descend(adam(itertools.chain(*trained)), losses(), constant(settings.decoder_rate), advance)
    named = dict(zip(itertools.chain(*LAYERS), map(array, itertools.chain(*trained)), strict=True))
    mean_percept = lesson.percepts.mean(axis=0)
    return [
        {MEAN_PERCEPT: mean_percept, **{name: values[index] for name, values in named.items()}}
        for index in range(len(words))
    ]


def _target(
    lesson: Examples, word: str, modules: Mapping[str, Arrays], random: np.random.Generator
) -> Floats:
    """What both losses ask the decoder for, averaged over aligned pairs.

    The decoder never sees the percepts, so the two squared errors are twice the squared error
    from this mean, plus a constant: the same gradient, without a batch of percepts each step.
    """
    positives, negatives = Pairs.aligned(lesson, word, random).draw((PAIRS_FOR_THE_TARGET,), random)
    own = masks = modules[word]["filter"]
    if family := lesson.family_of(word):
        # The last row serves a negative that has no trained word in this family.
        members = [modules.get(member, modules[word]) for member in lesson.families[family]]
        filters = np.stack([*(member["filter"] for member in members), own])
        masks = filters[family_members(lesson, family)[negatives]]
    e_p, e_q = lesson.percepts[positives], lesson.percepts[negatives]
    edit, reconstruct = e_p - e_q * (1 - masks), e_p - e_p * (1 - own)
    target: Floats = (edit + reconstruct).mean(axis=0) / 2
    return target
