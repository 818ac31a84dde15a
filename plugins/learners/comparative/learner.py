"""What the comparative learners share: storing, scoring, exporting, imagining and editing."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from more_itertools import chunked

from core import ConceptLearner, Context, Examples, Floats, Graph, ShowtellError
from core.types import Arrays
from plugins.learners.comparative.decoder import DecodedWord
from plugins.learners.comparative.network import Network

WORDS_AT_ONCE = 32


class ModularLearner(ConceptLearner):
    """A subclass says how modules train. A word that a lesson doesn't show is left as it was."""

    settings: Any

    @abstractmethod
    def train(self, lesson: Examples, words: Sequence[str], context: Context) -> list[Arrays]:
        """Each word's arrays after the lesson: its `Network` module, and anything else it keeps."""

    def learn(self, lesson: Examples, context: Context) -> None:
        learned: dict[str, Arrays] = {}
        for words in chunked(lesson.teachable(), WORDS_AT_ONCE):
            learned |= zip(words, self.train(lesson, words, context), strict=True)
        if self.settings.decoders or {"imagine", "edit"} & set(context.asks):
            from plugins.learners.comparative.decoder_training import train_decoders

            for words in chunked(learned, WORDS_AT_ONCE):
                decoders = train_decoders(lesson, words, learned, self.settings, context)
                learned |= {
                    w: {**learned[w], **own} for w, own in zip(words, decoders, strict=True)
                }
        for word, arrays in learned.items():
            context.keep(word, arrays, lesson.family_of(word))

    def starting_modules(
        self, lesson: Examples, words: Sequence[str], context: Context
    ) -> dict[str, Arrays]:
        """Each known word's module, or a new one that depends only on the seed and the word."""
        dim = lesson.percepts.shape[1]
        return {word: self._start(word, dim, context).module(0) for word in words}

    def _start(self, word: str, dim: int, context: Context) -> Network:
        hidden, latent = self.settings.hidden, self.settings.latent
        if not context.knows(word):
            return Network.fresh(dim, hidden, latent, context.random("module", word))
        known = self._network([word], context)
        if known.latent_weight.shape[1:] != (latent, hidden):
            raise ShowtellError(
                f"{word!r} was learned with other layer sizes. Keep learner.hidden and "
                "learner.latent as they were, or use another words file."
            )
        return known

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        groups = chunked(words, WORDS_AT_ONCE)
        return np.hstack([self._network(group, context).score(percepts) for group in groups])

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        return self._network(words, context).to_onnx(graph, features)

    def imagine(self, phrases: Sequence[Sequence[str]], context: Context) -> Floats:
        decoded = {word: DecodedWord.of(word, context) for word in set().union(*phrases)}
        return np.stack(
            [DecodedWord.compose([decoded[word] for word in phrase]) for phrase in phrases]
        )

    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: Context
    ) -> Floats:
        """Equation 3: e ⊙ (1 − filter of minus) + Dec(Rep of plus)."""
        decoded = {word: DecodedWord.of(word, context) for word in {*minus, *plus}}
        masks = np.stack([decoded[word].mask for word in minus])
        edited: Floats = percepts * (1 - masks) + np.stack([decoded[word].decoded for word in plus])
        return edited

    def _network(self, words: Sequence[str], context: Context) -> Network:
        return Network.stack([context.recall(word).arrays for word in words])
