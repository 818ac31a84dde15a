"""The paper's loss and schedule (algorithm 1)."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor

from core import Context, Examples, Floats
from core.types import Arrays
from plugins.learners.comparative.network import Network
from plugins.learners.comparative.pairs import Pairs
from plugins.learners.comparative.settings import ComparativeSettings
from plugins.learners.comparative.torch_network import TorchNetwork, distances, gather
from plugins.support.devices import has_bfloat16, torch_device
from plugins.support.training import adam, constant, descend


def comparative_loss(similar: Tensor, different: Tensor, old: Tensor, known: Tensor) -> Tensor:
    """loss_s² + (1 − loss_d)² for each word, from codes [words, batch, latent].

    Where `known` [words, 1] is 1, the `old` centroid joins the similarity batch (section 5.2).
    """
    centroid = (similar.sum(dim=1) + known * old) / (similar.shape[1] + known)
    loss_s = distances(similar, centroid).mean(dim=1)
    loss_d = distances(different, centroid).mean(dim=1)
    return loss_s.square() + (1 - loss_d).square()


@attrs.define(eq=False)
class WordState:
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
    states = []
    for word, module in modules.items():
        random = context.random("batches", word)
        states.append(
            WordState(module, Pairs.aligned(lesson, word, random), random, context.knows(word))
        )
    features = torch.tensor(lesson.percepts, device=torch_device(context.device))
    if settings.precision == "auto" and has_bfloat16(features.device):
        features = features.bfloat16()
    label = f"Learning {len(states)} words"
    with context.progress.bar(label, settings.epochs * settings.steps, "steps") as advance:
        for _ in range(settings.epochs):
            waiting = states
            for block in range(settings.blocks):
                tick = advance if block == 0 else lambda _count: None
                losses = _train_block(waiting, features, settings, tick)
                unmet = zip(waiting, losses >= settings.threshold, strict=True)
                if not (waiting := [state for state, again in unmet if again]):
                    break
    return [state.refined(lesson.percepts) for state in states]


def _train_block(
    states: Sequence[WordState],
    features: Tensor,
    settings: ComparativeSettings,
    advance: Callable[[int], object],
) -> Floats:
    """Train the words' modules for one block, and return each one's last loss."""
    start = Network.stack([state.module for state in states])
    model = TorchNetwork(start, features.device)
    old = torch.tensor(start.centroid, device=features.device)
    known = old.new_tensor([[state.known] for state in states])
    drawn = [state.pairs.draw((settings.steps, settings.batch), state.random) for state in states]
    rows = np.stack([np.hstack(pair) for pair in drawn], axis=1)  # [steps, words, 2 * batch]
    buffer = features.new_empty((*rows.shape[1:], features.shape[1]))

    def losses() -> Iterator[Tensor]:
        for step in torch.tensor(rows, device=features.device):
            similar, different = model.encode(gather(features, step, buffer)).chunk(2, dim=1)
            yield comparative_loss(similar, different, old, known)

    history = descend(adam(model.parameters.values()), losses(), constant(settings.rate), advance)
    trained = model.network()
    for index, state in enumerate(states):
        state.module = trained.module(index)
    last: Floats = history[-1]
    return last
