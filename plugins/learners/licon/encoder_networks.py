"""The networks that read a case with a pretrained encoder (section 5.2)."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from plugins.learners.licon.encoder import Encoder, EncoderInput, Tokens, slot
from plugins.learners.licon.network import Network, Projection
from plugins.learners.licon.phrases import PhraseEmbedding
from plugins.learners.licon.text_inputs import VERDICTS, Case, names_in


class CrossEncoder(Network):
    """The definition and the question are one sequence. An image is a prefix to the question."""

    def __init__(self, encoder: Encoder, dim: int, head: nn.Linear | None = None) -> None:
        super().__init__()
        self.encoder, self.source = encoder, encoder.checkpoint.digest
        self.prefix = Projection(dim, encoder.settings.prefix * encoder.token_width)
        if encoder.settings.warm_start:  # Loud, random tokens would undo it.
            self.prefix.weight.data.mul_(0.1)
        self.head = head or nn.Linear(encoder.width, VERDICTS)
        self.cells = None
        if encoder.settings.phrases:
            self.cells = PhraseEmbedding(encoder.mean_embedding, encoder.token_width)

    def add_tokens(self, cases: Sequence[Case]) -> None:
        self.encoder.prepare(self.lines(cases))
        if self.cells:
            self.cells.grow(cell for case in cases for cell in case.cells)

    def prepare(self, cases: Sequence[Case]) -> None:
        self.prefix.prepare([picture for case in cases for picture in case.pictures])
        self.add_tokens(cases)

    def rates(self) -> dict[Tensor, float]:
        settings = self.encoder.settings
        if settings.warm_start:  # It has trained all but what reads percepts.
            trained = (own for own in self.parameters() if own is not self.prefix.weight)
            return dict.fromkeys(trained, settings.rate)
        return dict.fromkeys(self.encoder.body.parameters(), settings.rate)

    def matrices(self) -> list[Tensor]:
        return [own.weight for own in self.encoder.body.modules() if isinstance(own, nn.Linear)]

    def forward(self, cases: Sequence[Case]) -> Tensor:
        verdicts: Tensor = self.head(self.encoder(self.lines(cases), self.prefixes(cases)))
        return verdicts

    def lines(self, cases: Sequence[Case]) -> list[EncoderInput]:
        return [
            self.encoder.line(*parts, about=case.text)
            for case, parts in zip(cases, self.parts(cases), strict=True)
        ]

    def parts(self, cases: Sequence[Case], first_vector: int = 0) -> list[tuple[Tokens, Tokens]]:
        """Each case's definition and question. The `prefixes` are the vectors from the first on."""
        parts, picture = [], first_vector
        cell = picture + sum(len(case.pictures) for case in cases) * self.encoder.settings.prefix
        for case in cases:
            count = len(case.pictures) * self.encoder.settings.prefix
            vectors, text = [*range(picture, picture := picture + count)], case.text
            if self.cells:
                vectors += range(cell, cell := cell + len(case.cells))
                text = case.without_rows
            question = (*map(slot, vectors), *self.tokens(text, case))
            parts.append((self.tokens(case.definition, case), question))
        return parts

    def tokens(self, text: str, case: Case) -> Tokens:
        return self.encoder.tokens(text)

    def with_slots(self, text: str, vectors: Mapping[str, int]) -> Tokens:
        """The text's tokens, with a vector in place of each of these names."""
        tokens: Tokens = ()
        end = 0
        for name, start, stop in names_in(text, vectors):
            before = self.encoder.tokens(text[end:start].rstrip())
            tokens, end = (*tokens, *before, slot(vectors[name])), stop
        return tokens + self.encoder.tokens(text[end:])

    def prefixes(self, cases: Sequence[Case]) -> Tensor:
        seen: Tensor = self.prefix([picture for case in cases for picture in case.pictures])
        seen = seen.view(-1, self.encoder.token_width)
        if not self.cells:
            return seen
        return torch.cat([seen, self.cells([cell for case in cases for cell in case.cells])])


class SharedReader(CrossEncoder):
    """The warm start of `roberta-c`, which reads names, and of `enc`, which reads boxes for them.

    So in half of its lessons, each name is a random vector.
    """

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder, 0)
        self.names: dict[str, int] = {}

    def read(self, sentences: Mapping[str, str]) -> None:
        self.names = {name: n for n, name in enumerate(sentences)} if torch.rand(()) < 0.5 else {}

    def parts(self, cases: Sequence[Case], first_vector: int = 0) -> list[tuple[Tokens, Tokens]]:
        return super().parts(cases, len(self.names))

    def tokens(self, text: str, case: Case) -> Tokens:
        return self.with_slots(text, self.names)

    def prefixes(self, cases: Sequence[Case]) -> Tensor:
        others = super().prefixes(cases)
        return torch.cat([torch.randn(len(self.names), others.shape[1]).to(others), others])


class BiEncoder(CrossEncoder):
    """The definition and the question are read apart. Each verdict is a weighted dot product."""

    def lines(self, cases: Sequence[Case]) -> list[EncoderInput]:
        return [
            self.encoder.line(part, about=case.text, may_trim=part is definition)
            for case, (definition, question) in zip(cases, self.parts(cases), strict=True)
            for part in (definition, question)
        ]

    def forward(self, cases: Sequence[Case]) -> Tensor:
        states = self.encoder(self.lines(cases), self.prefixes(cases))
        # Without this, the size of a product would be the square of the checkpoint's own scale.
        states = torch.layer_norm(states, states.shape[1:])
        verdicts: Tensor = self.head(states[::2] * states[1::2])
        return verdicts
