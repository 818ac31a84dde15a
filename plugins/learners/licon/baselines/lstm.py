"""The network of `cnn-lstm`. The perceiver is its CNN."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from plugins.learners.licon.network import KeyedEmbedding, Network, Projection
from plugins.learners.licon.text_inputs import VERDICTS, Case

_TOKEN = re.compile(r"\w+|[^\w\s]")


class Lstm(Network):
    """Two layers judge the LSTM's last state, the image's features and their product."""

    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.embeddings = KeyedEmbedding(hidden, spread=1.0)
        self.lstm = nn.LSTM(hidden, hidden)
        self.projection = Projection(dim, hidden)
        self.head = nn.Sequential(
            nn.Linear(3 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, VERDICTS)
        )

    def add_tokens(self, cases: Sequence[Case]) -> None:
        self.embeddings.grow(token for case in cases for token in _tokens(case))

    def prepare(self, cases: Sequence[Case]) -> None:
        self.add_tokens(cases)
        self.projection.prepare([case.percept for case in cases if case.percept is not None])

    def forward(self, cases: Sequence[Case]) -> Tensor:
        texts = [_tokens(case) for case in cases]
        embedded = self.embeddings(token for text in texts for token in text)
        sequences = list(embedded.split([len(text) for text in texts]))
        _, (last, _) = self.lstm(nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False))
        read = last[0]
        seen = torch.zeros_like(read)
        shown = [row for row, case in enumerate(cases) if case.percept is not None]
        seen[shown] = self.projection([cases[row].percept for row in shown])
        verdicts: Tensor = self.head(torch.cat([read, seen, read * seen], dim=1))
        return verdicts


def _tokens(case: Case) -> list[str]:
    return _TOKEN.findall(f"{case.definition} | {case.text}".lower())
