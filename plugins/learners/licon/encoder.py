"""A pretrained text encoder whose sequences may hold vectors, such as images and boxes.

A sequence is a tuple of token ids, in which −1 − k stands for the vector k.
"""

import itertools
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from core import Progress, ShowtellError
from plugins.learners.licon.network import KeyedEmbedding
from plugins.learners.licon.pretrained import Checkpoint, length_batches
from plugins.learners.licon.settings import EncoderSettings

Tokens: TypeAlias = tuple[int, ...]

LIKENESS = 0.7
"""The gain of the queries and keys that a warm start begins with."""


class EncoderInput(NamedTuple):
    """A whole sequence, with its special tokens."""

    tokens: Tokens
    types: Tokens


def slot(vector: int) -> int:
    return -1 - vector


class Encoder(nn.Module):
    """Only the embeddings of practised tokens are trained, as changes to the frozen ones."""

    def __init__(self, checkpoint: Checkpoint, settings: EncoderSettings, progress: Progress):
        super().__init__()
        self.checkpoint, self.settings, self.progress = checkpoint, settings, progress
        if checkpoint.tokenizer.mask_token_id is None:
            raise ShowtellError(
                f"{checkpoint.name} is not an encoder like BERT or RoBERTa. Choose one that is, or "
                "use the learner reader."
            )
        self.body = checkpoint.model.requires_grad_(not settings.frozen)
        embeddings = self.body.get_input_embeddings().weight.requires_grad_(False)
        self.width: int = self.body.config.hidden_size
        self.token_width: int = embeddings.shape[1]
        self.token_size = float(embeddings[:4096].std())
        self.changes = KeyedEmbedding(self.token_width)
        self.tokens, self.mean_embedding = cache(self._tokens), cache(self._mean_embedding)
        self._vectors: Tensor | None = None
        self._remembered: dict[EncoderInput, Tensor] = {}
        self._warned = False
        if settings.warm_start and not settings.frozen:
            self._attend_to_like()
        for module in self.body.modules():  # BART has one for each of its two stacks.
            if isinstance(module, nn.Embedding) and module.weight is embeddings:
                module.register_forward_hook(self._embedded)

    def train(self, mode: bool = True) -> "Encoder":
        return super().train(mode and self.settings.dropout and not self.settings.frozen)

    def prepare(self, lines: Sequence[EncoderInput]) -> None:
        self.checkpoint.warn_if_foreign([line.tokens for line in lines], self.progress)
        if not self.settings.frozen:
            self.changes.grow(sorted({t for line in lines for t in line.tokens if t >= 0}))

    def line(
        self, first: Tokens, second: Tokens | None = None, *, about: str, may_trim: bool = True
    ) -> EncoderInput:
        """One part, or a pair. If it is too long, it is the first part that may be trimmed."""
        layout = self._layouts[second is not None]
        total = len(first) + len(second or ()) + sum(part is None for _, _, part in layout)
        if (excess := total - self.checkpoint.limit) > 0:
            problem = self.checkpoint.too_long(about, total)
            trimmable = may_trim and excess < len(first)
            if not (trimmable and self.settings.trim):
                advice = " To cut its definition, set learner.trim=true." if trimmable else ""
                raise ShowtellError(f"{problem} Shorten it, or choose another model.{advice}")
            if not self._warned:
                self._warned = True
                self.progress.warn(f"{problem} It was cut short, as any other such will be.")
            first = first[: -int(excess)]
        pieces = [
            ((token,) if part is None else (first, second or ())[part], kind)
            for token, kind, part in layout
        ]
        return EncoderInput(
            tuple(token for tokens, _ in pieces for token in tokens),
            tuple(kind for tokens, kind in pieces for _ in tokens),
        )

    def forward(self, lines: Sequence[EncoderInput], vectors: Tensor, read: int = 0) -> Tensor:
        """[lines, width]. `vectors` [k, token_width] are at unit scale.

        With `read`, a line's state is taken only where it has one of the first `read` vectors.
        """
        remembers = self.settings.frozen and not len(vectors)
        states = self._remembered if remembers else {}
        fresh = [line for line in dict.fromkeys(lines) if line not in states]
        for batch in length_batches([len(line.tokens) for line in fresh]):
            some = [fresh[index] for index in batch]
            with torch.set_grad_enabled(torch.is_grad_enabled() and not remembers):
                encoded = self._encode(some, vectors * self.token_size, read)
            states.update(zip(some, encoded, strict=True))
        return torch.stack([states[line] for line in lines])

    def _mean_embedding(self, text: str) -> Tensor:
        """[token_width] the mean pretrained embedding, at unit scale and on the CPU, or zeros."""
        total = self.body.get_input_embeddings().weight[list(self.tokens(text))].sum(dim=0)
        return nn.functional.normalize(total.cpu(), dim=0) * float(self.token_width**0.5)

    def pooled(self, inputs: dict[str, Tensor], places: Tensor) -> Tensor:
        """The mean of the last states at `places`, which is a mask."""
        states: Tensor = self.body(**inputs).last_hidden_state
        return (states * places[..., None]).sum(dim=1) / places.sum(dim=1, keepdim=True).clamp(
            min=1
        )

    @torch.no_grad()
    def _attend_to_like(self) -> None:
        """Make the first layer's tokens attend to those that resemble them.

        From its pretrained attention, an encoder takes far longer to compare a cell with a concept.
        Trockman and Kolter (2023) call such a start mimetic.
        """
        for part in ("query", "key"):
            layers = (own for name, own in self.body.named_modules() if name.endswith(f".{part}"))
            for layer in itertools.islice(layers, 1):
                nn.init.eye_(layer.weight).mul_(LIKENESS)
                layer.bias.zero_()

    def _encode(self, lines: Sequence[EncoderInput], vectors: Tensor, read: int) -> Tensor:
        def padded(rows: Iterable[Tokens], filler: int) -> Tensor:
            columns = list(itertools.zip_longest(*rows, fillvalue=filler))
            return torch.tensor(columns, device=vectors.device).T.contiguous()

        tokenizer = self.checkpoint.tokenizer
        ids = padded((line.tokens for line in lines), tokenizer.pad_token_id or 0)
        inputs = {
            "input_ids": ids.masked_fill(ids < 0, tokenizer.mask_token_id),
            "attention_mask": padded(((1,) * len(line.tokens) for line in lines), 0),
        }
        if getattr(self.body.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = padded((line.types for line in lines), 0)
        self._vectors = vectors[-1 - ids[ids < 0]]
        try:
            return self.pooled(
                inputs, (ids < 0) & (ids >= -read) if read else inputs["attention_mask"]
            )
        finally:
            self._vectors = None

    def _embedded(self, _module: nn.Module, arguments: tuple[Tensor], embedded: Tensor) -> Tensor:
        """Add the trained changes, and put the vectors in place of the mask tokens."""
        (ids,) = arguments
        assert self._vectors is not None
        if self.changes.places:
            embedded = embedded + self.changes(ids.flatten().tolist()).view_as(embedded)
        slots = ids == self.checkpoint.tokenizer.mask_token_id
        return embedded.masked_scatter(slots[..., None], self._vectors)

    def _tokens(self, text: str) -> Tokens:
        """A "[MASK]" in the text stays text."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return tuple(self.checkpoint.tokenizer(text, **options)["input_ids"])

    @cached_property
    def _layouts(self) -> list[list[tuple[int, int, int | None]]]:
        """For one part and for two: each token, its type, and the part that it stands for."""

        def layout(*parts: str) -> list[tuple[int, int, int | None]]:
            encoded: Any = self.checkpoint.tokenizer(*parts, return_token_type_ids=True)
            fields = encoded["input_ids"], encoded["token_type_ids"], encoded.sequence_ids()
            runs = itertools.groupby(zip(*fields, strict=True), key=lambda token: token[2])
            return [t for part, run in runs for t in list(run)[: None if part is None else 1]]

        return [layout("a"), layout("a", "a")]


def load_encoder(settings: EncoderSettings, progress: Progress) -> Encoder:
    return Encoder(Checkpoint.copy_of(settings.model, _bare_model, progress), settings, progress)


def _bare_model(_config: object) -> str:
    return "AutoModel"
