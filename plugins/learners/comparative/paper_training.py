"""The paper's loss and schedule (algorithm 1)."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor

from core import Context, Examples, Floats
from core.types import Arrays
from plugins.devices import torch_device
from plugins.learners.comparative.network import Network
from plugins.learners.comparative.pairs import Pairs
from plugins.learners.comparative.paper import ComparativeSettings
from plugins.learners.comparative.trainee import Trainee, distances, gather
from plugins.learners.training import constant, descend


def comparative_loss(similar: Tensor, different: Tensor, old: Tensor, known: Tensor) -> Tensor:
    """loss_s² + (1 − loss_d)² for each word, from codes [words, batch, latent].

    Where `known` [words, 1] is 1, the `old` centroid joins the similarity batch (section 5.2).
    """
    centroid = (similar.sum(dim=1) + known * old) / (similar.shape[1] + known)
    loss_s = distances(similar, centroid).mean(dim=1)
    loss_d = distances(different, centroid).mean(dim=1)
    return loss_s.square() + (1 - loss_d).square()


@attrs.define(eq=False)
class Pupil:
    """One word's state through a lesson."""

    module: Arrays
    pairs: Pairs
    random: np.random.Generator
    known: bool

    def refined(self, percepts: Floats) -> Arrays:
        """The module, with the centroid of its examples and of any old centroid."""
        codes = Network.stack([self.module]).encode(percepts[self.pairs.positives])[0]
        members = np.vstack([codes, self.module["centroid"]]) if self.known else codes
        return {**self.module, "centroid": members.mean(axis=0)}


def train_words(
    lesson: Examples, modules: Mapping[str, Arrays], settings: ComparativeSettings, context: Context
) -> list[Arrays]:
    pupils = []
    for word, module in modules.items():
        random = context.random("batches", word)
        pupils.append(
            Pupil(module, Pairs.aligned(lesson, word, random), random, context.knows(word))
        )
    features = torch.tensor(lesson.percepts, device=torch_device(context.device))
    label = f"Learning {len(pupils)} words"
    with context.progress.bar(label, settings.epochs * settings.steps, "steps") as advance:
        for _ in range(settings.epochs):
            waiting = pupils
            for block in range(settings.blocks):
                tick = advance if block == 0 else lambda _count: None
                losses = _train_block(waiting, features, settings, tick)
                unmet = zip(waiting, losses >= settings.threshold, strict=True)
                if not (waiting := [pupil for pupil, again in unmet if again]):
                    break
    return [pupil.refined(lesson.percepts) for pupil in pupils]


def _train_block(
    pupils: Sequence[Pupil],
    features: Tensor,
    settings: ComparativeSettings,
    advance: Callable[[int], object],
) -> Floats:
    """Train the pupils' modules for one block, and return each one's last loss."""
    start = Network.stack([pupil.module for pupil in pupils])
    trainee = Trainee(start, features.device)
    old = features.new_tensor(start.centroid)
    known = features.new_tensor([[pupil.known] for pupil in pupils])
    drawn = [pupil.pairs.draw((settings.steps, settings.batch), pupil.random) for pupil in pupils]
    rows = np.stack([np.hstack(pair) for pair in drawn], axis=1)  # [steps, words, 2 * batch]
    buffer = features.new_empty((*rows.shape[1:], features.shape[1]))

    def losses() -> Iterator[Tensor]:
        for step in torch.tensor(rows, device=features.device):
            similar, different = trainee.encode(gather(features, step, buffer)).chunk(2, dim=1)
            yield comparative_loss(similar, different, old, known)

    history = descend(trainee.parameters.values(), losses(), constant(settings.rate), advance)
    trained = trainee.network()
    for index, pupil in enumerate(pupils):
        pupil.module = trained.module(index)
    last: Floats = history[-1]
    return last
