"""Training comparative words side by side, against a plain loop over them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import nn

from benchmarks.speed.inputs import examples, learn
from benchmarks.speed.products import products
from benchmarks.speed.timing import Race, Track
from core import Examples

WORDS, ROWS, STEPS = 23, 5094, 100
DIM, HIDDEN, LATENT, BATCH = 768, 128, 16, 128


def races(track: Track) -> Iterator[Race]:
    lesson = examples(ROWS, WORDS, DIM)
    race = partial(
        Race,
        work=f"training {WORDS} words, in steps",
        items=STEPS,
        ours=partial(learn, "comparative", {"epochs": 1, "blocks": 1, "steps": STEPS}, lesson),
    )
    yield race(baseline="torch, word by word", target=2.5, theirs=partial(plain_loop, lesson))
    # A step multiplies two batches by the first layer, and again for that layer's gradient.
    operations = WORDS * STEPS * 2 * (2 * BATCH) * DIM * HIDDEN
    yield race(
        baseline="its arithmetic at matmul speed",
        target=0.5,
        theirs=products("float32", operations),
    )


def plain_loop(lesson: Examples) -> None:
    features, random = torch.from_numpy(lesson.percepts), np.random.default_rng(0)
    for word in lesson.words:
        sides = lesson.positives(word), lesson.negatives(word)
        keep = nn.Parameter(torch.full((DIM,), 0.5))
        encoder = nn.Sequential(nn.Linear(DIM, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, LATENT))
        optimiser = torch.optim.Adam([keep, *encoder.parameters()])
        for _ in range(STEPS):
            similar, different = (encoder(features[random.choice(s, BATCH)] * keep) for s in sides)
            centroid = similar.mean(dim=0)
            near, far = ((codes - centroid).square().mean() for codes in (similar, different))
            optimiser.zero_grad()
            (near.square() + (1 - far).square()).backward()
            optimiser.step()
