"""One vector for a short phrase of fixed parts: a table's cell, or a condition."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

from plugins.learners.licon.network import KeyedEmbedding

Phrase: TypeAlias = tuple[str, ...]
"""An attribute first, and a value last."""

PACE = 50
"""How much faster than the rest these embeddings learn, as each is seldom seen."""
GRID, BANDWIDTH = 10, 14
"""A number shares the embeddings of the multiples of `GRID` near it, by a Gaussian kernel."""


class PhraseEmbedding(nn.Module):
    """Trained embeddings of the phrase, plus the pretrained ones of its attribute and value.

    Pretrained embeddings alone won't do: those of 25 and 30, or of < and >, are nearly the same.
    """

    def __init__(self, embed: Callable[[str], Tensor], width: int) -> None:
        super().__init__()
        self.embed, self.width = embed, width
        self.features = KeyedEmbedding(width)

    def grow(self, phrases: Iterable[Phrase]) -> None:
        self.features.grow(key for phrase in phrases for key in _features(phrase))

    def forward(self, phrases: Sequence[Phrase]) -> Tensor:
        """[phrases, width]"""
        table = self.features.table
        if not phrases:
            return table[:0]
        places = {phrase: n for n, phrase in enumerate(dict.fromkeys(phrases))}
        features = [_features(phrase) for phrase in places]
        weights = table.new_tensor([weight for own in features for weight in own.values()])
        weighted = self.features(key for own in features for key in own) * weights[:, None]
        words = torch.stack([self.embed(own[0]) / 4 + self.embed(own[-1]) / 2 for own in places])
        vectors = PACE * run_sums(weighted, [len(own) for own in features])
        vectors = vectors + functional.pad(words.to(table), (0, self.width - words.shape[1]))
        return vectors[[places[phrase] for phrase in phrases]]


@lru_cache(maxsize=4096)
def _features(phrase: Phrase) -> dict[str, float]:
    """The keys of a phrase's trained embeddings, with their weights."""
    *head, value = phrase
    weights: dict[tuple[object, ...], float] = {phrase: 1.0, phrase[:1]: 0.5}
    if re.fullmatch(r"-?\d{2,15}(\.\d+)?", value):
        number, weights[phrase] = float(value), 0.3
        nearest = GRID * round(number / GRID)
        for centre in range(nearest - 2 * GRID, nearest + 3 * GRID, GRID):
            weights[*head, centre] = 0.8 * math.exp(-(((number - centre) / BANDWIDTH) ** 2))
    return {json.dumps(key): weight for key, weight in weights.items()}


def run_sums(rows: Tensor, counts: Sequence[int]) -> Tensor:
    """The sums of consecutive runs of rows."""
    owners = torch.repeat_interleave(torch.tensor(counts, dtype=torch.long, device=rows.device))
    return rows.new_zeros(len(counts), *rows.shape[1:]).index_add(0, owners, rows)
