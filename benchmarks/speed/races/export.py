"""Exported comparative words in onnxruntime, against torch looping over the same words."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from benchmarks.speed.inputs import examples, learn
from benchmarks.speed.timing import Race, Track
from core import Floats, Memory, Word
from exports import Model, export_words

WORDS, DIM = 23, 768
TARGETS = {1: 5.0, 64: 2.5, 4096: 1.7, 100_000: 2.0}
"""By the number of rows."""


def races(track: Track) -> Iterator[Race]:
    brief = {"epochs": 1, "blocks": 1, "steps": 1}
    memory = learn("comparative", brief, examples(2 * WORDS, WORDS, DIM))
    model = Model(export_words(memory, track.folder / "words.onnx").path, "cpu")
    loop = torch_loop(memory, model.chunk)
    features = np.random.default_rng(0).standard_normal((max(TARGETS), DIM), np.float32)
    np.testing.assert_allclose(model.run(features[:8])["scores"], loop(features[:8]), atol=1e-4)
    for rows, target in TARGETS.items():
        yield Race(
            work=f"{WORDS} exported words, batch {rows:,}",
            baseline="torch, word by word",
            target=target,
            items=rows,
            ours=partial(model.run, features[:rows]),
            theirs=partial(loop, features[:rows]),
        )


def torch_loop(memory: Memory, chunk: int) -> Callable[[Floats], Floats]:
    """The paper's module for each word in turn, with its weights already loaded."""
    modules = [
        {name: torch.tensor(array) for name, array in Word.read(memory, word).arrays.items()}
        for word in memory.words
    ]

    def score_word(rows: torch.Tensor, own: dict[str, torch.Tensor]) -> torch.Tensor:
        hidden = functional.linear(rows * own["filter"], own["hidden_weight"], own["hidden_bias"])
        latent = functional.linear(hidden.relu_(), own["latent_weight"], own["latent_bias"])
        return -(latent - own["centroid"]).square().mean(dim=1)

    @torch.inference_mode()
    def score(features: Floats) -> Floats:
        chunks = torch.split(torch.from_numpy(features), chunk)
        parts = [torch.stack([score_word(rows, own) for own in modules], dim=1) for rows in chunks]
        scores: Floats = torch.cat(parts).numpy()
        return scores

    return score
