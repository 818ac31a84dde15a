"""Loading a pretrained text model with its tokenizer."""

import copy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from core import Progress
from plugins.support.hub import ANY_WEIGHTS, TOKENIZER, ModelFiles, loading, weights_digest
from plugins.support.transformers_loading import (
    MULTILINGUAL,
    is_foreign,
    load_model,
    load_tokenizer,
)

MOST_TOKENS = 4096
"""In a batch, padding included."""
MOST_PADDING = 0.15


def fetch(name: str, progress: Progress) -> Path:
    """The folder of a text model and its tokenizer."""
    return ModelFiles(name, ("config.json", ANY_WEIGHTS), TOKENIZER).fetch(progress)


@attrs.frozen(eq=False)
class Checkpoint:
    name: str
    folder: Path
    tokenizer: Any
    model: Any

    @classmethod
    def load(
        cls, name: str, loader: Callable[[Any], str], progress: Progress, *, dtype: str = "float32"
    ) -> "Checkpoint":
        """`loader` names the class of transformers that suits the model's configuration."""
        folder = fetch(name, progress)
        with loading(name):
            import transformers

            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            model = load_model(loader(config), folder, dtype)
            return cls(name, folder, load_tokenizer(folder), model)

    @classmethod
    def copy_of(cls, name: str, loader: Callable[[Any], str], progress: Progress) -> "Checkpoint":
        """`load`, for a model to be trained. The last is kept, as a run builds many networks."""
        key = name, loader, weights_digest(fetch(name, progress), ANY_WEIGHTS)
        if (kept := _KEPT.get(key)) is None:
            _KEPT.clear()
            kept = _KEPT[key] = cls.load(name, loader, progress)
        return attrs.evolve(kept, model=copy.deepcopy(kept.model))

    @property
    def digest(self) -> str:
        return weights_digest(self.folder, ANY_WEIGHTS)

    @property
    def limit(self) -> float:
        """The most tokens in a sequence. RoBERTa's positions start at 2."""
        positions: float = getattr(self.model.config, "max_position_embeddings", float("inf"))
        return positions - 2

    def too_long(self, text: str, tokens: int) -> str:
        return (
            f"The question {text[:60]!r} has {tokens} tokens with its definition, and {self.name} "
            f"reads {self.limit}."
        )

    def warn_if_foreign(self, sequences: Sequence[Sequence[int]], progress: Progress) -> None:
        if is_foreign(sequences, self.tokenizer):
            progress.warn(
                f"{self.name} doesn't know many of these questions' tokens. Set learner.model to "
                f"a model of their language. Among encoders, {MULTILINGUAL} reads fifty."
            )


_KEPT: dict[object, Checkpoint] = {}


def length_batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices in batches of like length, so that little of any batch is padding."""
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        wasteful = padded - tokens - lengths[index] > max(MOST_PADDING * padded, 32)
        if batch and (wasteful or padded > MOST_TOKENS):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch
