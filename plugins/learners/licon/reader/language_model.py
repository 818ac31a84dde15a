"""The two things that `reader` asks of a language model, wherever it runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from core.types import Json


class Prompt(NamedTuple):
    """A message, and the replies that it allows."""

    text: str
    replies: Sequence[str]


class Continuation(NamedTuple):
    context: str
    text: str


Scored = Iterator[tuple[int, list[float]]]
"""Each request's index and its log probabilities, in any order, as soon as they are known."""


class LanguageModel(Protocol):
    @property
    def identity(self) -> Json:
        """All that its answers depend on, besides the request."""

    def replies(self, prompts: Sequence[Prompt]) -> Scored:
        """Of each reply, given that it is one of them. The list is empty if it was none."""

    def likelihoods(self, groups: Sequence[Sequence[Continuation]]) -> Scored:
        """Of each text after its context. Those of a group are likely to begin alike."""
