"""The training loop of the learners of questions."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core import Context, Entry
from core.types import Flags, Ints
from plugins.learners.licon.network import Network
from plugins.learners.licon.settings import TrainingSettings
from plugins.learners.licon.text_inputs import Problem, cases_of, option_scores
from plugins.support.training import Group, adam, annealed, descend

MOST_VALIDATION = 256
"""Questions. A larger validation set is sampled, so that it doesn't cost more than training."""


def train_network(
    network: Network,
    problems: Sequence[Problem],
    answers: Ints,
    validation: Flags,
    settings: TrainingSettings,
    context: Context,
) -> Entry:
    """Train, and return the checkpoint that validates best; of equals, the latest."""
    random = context.random("practice")
    rows = np.flatnonzero(~validation)
    epochs = (
        _epoch(network, problems, rows, settings.batch, random) for _ in range(settings.epochs)
    )
    batches = list(itertools.islice(itertools.chain.from_iterable(epochs), settings.steps))
    kept = random.permutation(np.flatnonzero(validation))[:MOST_VALIDATION]
    stops = {len(batches) * (n + 1) // settings.checkpoints for n in range(settings.checkpoints)}
    best = -1.0, Entry()

    def accuracy() -> float:
        asked = [problems[row] for row in kept]
        scores = option_scores(asked, network.predict(cases_of(asked)))
        return float(np.mean(scores.argmax(axis=1) == answers[kept]))

    def losses() -> Iterator[Tensor]:
        nonlocal best
        for step, batch in enumerate(batches, 1):
            network.train()
            yield (
                cross_entropy(network, [problems[row] for row in batch], answers[batch])
                + network.penalty()
            )
            if step in stops:
                right = accuracy() if len(kept) and len(stops) > 1 else 0.0
                if right >= best[0]:
                    best = right, network.to_entry()

    with context.progress.bar("Practising", len(batches), "steps") as advance:
        descend(adam(_groups(network, settings)), losses(), annealed(1, len(batches)), advance)
    return best[1]


def cross_entropy(network: Network, problems: Sequence[Problem], answers: Ints) -> Tensor:
    verdicts = network(cases_of(problems)).split([len(problem.cases) for problem in problems])
    losses = [
        -functional.log_softmax(own.new_tensor(problem.weights) @ own.ravel(), dim=0)[answer]
        for problem, own, answer in zip(problems, verdicts, answers.tolist(), strict=True)
    ]
    return torch.stack(losses).mean()


def _epoch(
    network: Network,
    problems: Sequence[Problem],
    rows: Ints,
    size: int,
    random: np.random.Generator,
) -> Iterator[list[int]]:
    """Shuffled within each of the network's phases, in batches of at least `size` cases."""
    batch: list[int] = []
    count = 0
    for row in sorted(random.permutation(rows), key=lambda r: network.phase(problems[r].cases[0])):
        batch.append(int(row))
        if (count := count + len(problems[row].cases)) >= size:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch


def _groups(network: Network, settings: TrainingSettings) -> list[Group]:
    rates, by_rate = network.rates(), defaultdict(list)
    for parameter in network.parameters():
        if parameter.requires_grad:
            by_rate[rates.get(parameter, settings.fresh_rate)].append(parameter)
    return [Group(parameters, pace=rate) for rate, parameters in by_rate.items()]
