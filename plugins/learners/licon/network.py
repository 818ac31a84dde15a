"""What the trained learners' networks have in common, and how one is kept in a memory."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from core import Entry, Floats, ShowtellError
from plugins.learners.licon.text_inputs import VERDICTS, Case
from plugins.support.training import array

CASES_AT_ONCE = 512
RENAMED = {"atlas": "embeddings", "eye": "projection"}
"""Modules that release 1 stored under other names."""


class KeyedEmbedding(nn.Module):
    """A trained vector for each key that lessons have shown. A later lesson may add keys."""

    def __init__(self, width: int, spread: float = 0.0) -> None:
        super().__init__()
        self.spread = spread
        self.places: dict[Hashable, int] = {}
        self.table = nn.Parameter(torch.empty(0, width))

    def grow(self, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self.places.setdefault(key, len(self.places))
        count, width = self.table.shape
        fresh = self.spread * torch.randn(len(self.places) - count, width)
        self.table = nn.Parameter(torch.cat([self.table.detach(), fresh.to(self.table.device)]))

    def forward(self, keys: Iterable[Hashable], otherwise: Tensor | None = None) -> Tensor:
        """[keys, width]. A key never shown gets `otherwise`, by default zeros."""
        otherwise = self.table.new_zeros(self.table.shape[1]) if otherwise is None else otherwise
        places = [self.places.get(key, len(self.places)) for key in keys]
        chosen = torch.tensor(places, dtype=torch.long, device=self.table.device)
        return torch.cat([self.table, otherwise[None]])[chosen]


class Projection(nn.Module):
    """A linear map of percepts, which the first lesson's percepts centre and scale."""

    mean: Tensor
    scale: Tensor

    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.dim = dim
        self.register_buffer("mean", torch.zeros(dim))
        self.register_buffer("scale", torch.zeros(dim))
        self.weight = nn.Parameter(torch.randn(width, dim))

    def prepare(self, percepts: Sequence[Floats]) -> None:
        if len(percepts) and not self.scale.any():
            stacked = self._stacked(percepts)
            variance = stacked.var(dim=0, correction=0)
            self.mean = stacked.mean(dim=0)
            # The mean variance keeps a rare feature from being blown up.
            scale = (variance + variance.mean() + 1e-12).rsqrt()
            self.scale = scale / (variance * scale**2).sum().sqrt().clamp(min=1)

    def forward(self, percepts: Sequence[Floats]) -> Tensor:
        """[percepts, width]. At first, each output has a variance of about 1."""
        if len(percepts) and not self.scale.any():
            raise ShowtellError(
                "These questions show objects, and the practice questions showed none like them. "
                "Practise on such objects first."
            )
        return ((self._stacked(percepts) - self.mean) * self.scale) @ self.weight.T

    def _stacked(self, percepts: Sequence[Floats]) -> Tensor:
        return self.mean.new_tensor(np.array(percepts, np.float32).reshape(len(percepts), self.dim))


class Network(nn.Module):
    """Gives verdicts on cases. Its attributes' names are stored in words files, so they stay."""

    source = ""
    """The digest of the pretrained weights that it builds on, if any."""
    parses = False
    """Whether it gets the ancestors' rules from the graph, with no need of their sentences."""

    @abstractmethod
    def add_tokens(self, cases: Sequence[Case]) -> None:
        """Give these cases' tokens embeddings to train, and refuse what cannot be read."""

    @abstractmethod
    def prepare(self, cases: Sequence[Case]) -> None:
        """Get ready to be trained on these, with their tokens, percepts and concepts."""

    def read(self, sentences: Mapping[str, str]) -> None:
        """Take these definitions in place of the memory's, for a step of the warm start."""

    @abstractmethod
    def forward(self, cases: Sequence[Case]) -> Tensor:
        """[cases, VERDICTS] logits."""

    def rates(self) -> dict[Tensor, float]:
        """The parameters that don't learn at `fresh_rate`, with their own rates."""
        return {}

    def matrices(self) -> list[Tensor]:
        """The weights that a warm start trains by Muon."""
        return []

    def penalty(self) -> Tensor | float:
        """What a step adds to its cross-entropy."""
        return 0.0

    def phase(self, case: Case) -> int:
        """An epoch takes the cases of each phase before those of the next."""
        return 0

    @torch.no_grad()
    def predict(self, cases: Sequence[Case], advance: Any = lambda _count: None) -> Floats:
        """`forward`, for any number of cases and with no dropout."""
        self.eval()
        verdicts = np.empty((len(cases), VERDICTS), np.float32)
        for start in range(0, len(cases), CASES_AT_ONCE):
            some = cases[start : start + CASES_AT_ONCE]
            verdicts[start : start + len(some)] = array(self(some))
            advance(len(some))
        return verdicts

    def to_entry(self) -> Entry:
        """A copy of all that training changes."""
        manifest = {
            "source": self.source,
            "rows": {name: list(rows.places) for name, rows in self._rows().items()},
        }
        return Entry(manifest, {name: array(own).copy() for name, own in self._learned().items()})

    @torch.no_grad()
    def restore(self, entry: Entry) -> None:
        keys = {_current(name): own for name, own in entry.manifest["rows"].items()}
        arrays = {_current(name): own for name, own in entry.arrays.items()}
        rows = self._rows()
        for name in rows.keys() & keys.keys():
            if len(keys[name]) != len(rows[name].places):
                rows[name].grow(keys[name])
        learned = self._learned()
        shapes = {name: tuple(own.shape) for name, own in learned.items()}
        if entry.manifest["source"] != self.source or shapes != {
            name: saved.shape for name, saved in arrays.items()
        }:
            raise ShowtellError(
                "These words were learned with another model or other settings. Use those that "
                "they were learned with, or another words file."
            )
        for name, own in learned.items():
            own.copy_(torch.tensor(arrays[name]))

    def start_from(self, entry: Entry) -> None:
        """Take a warm start's weights. It saw no percepts, so what reads them stays as it is."""
        fresh = self.to_entry().arrays
        warm = {name: own for name, own in entry.arrays.items() if own.size}
        self.restore(Entry(entry.manifest, {**fresh, **warm}))

    def _rows(self) -> dict[str, KeyedEmbedding]:
        return {name: own for name, own in self.named_modules() if isinstance(own, KeyedEmbedding)}

    def _learned(self) -> dict[str, Tensor]:
        trained = {name: own for name, own in self.named_parameters() if own.requires_grad}
        projections = {
            name: own for name, own in self.named_modules() if isinstance(own, Projection)
        }
        buffers = (pair for name, own in projections.items() for pair in own.named_buffers(name))
        return {**trained, **dict(buffers)}


def _current(name: str) -> str:
    return ".".join(RENAMED.get(part, part) for part in name.split("."))
