"""CLIP Zero Shot: a word is the text tower's embedding of its prompt.

It reads no label. From a lesson it takes the words and their families, and for imagining and
editing, where the percepts lie and how far they spread.
"""

from collections.abc import Sequence
from typing import Literal

import attrs
import numpy as np

from core import Context, Examples, Floats, Graph, Word
from core.types import Ints
from plugins.learners.clip_baselines import cosine
from plugins.learners.clip_baselines.text_baseline import TextBaseline, TextSettings

SHARPNESS = np.float32(100)
"""CLIP's own scale for a cosine."""


@attrs.frozen(slots=False)
class ZeroShotSettings(TextSettings):
    prompt: str = attrs.field(default=cosine.PROMPT, validator=cosine.names_one_word)
    """A word's text, with {} where the word goes, and perhaps {family} for its family."""
    ranking: Literal["family", "overall"] = "family"
    """`family` scores a word against its family. `overall` gives bare cosines, as the paper does,
    and then one family's words can crowd out another's."""


class ClipZeroShot(TextBaseline):
    settings: ZeroShotSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        prompts = cosine.embed_words(lesson.words, self.settings.prompt, context, lesson.family_of)
        spread = np.linalg.norm(lesson.percepts - lesson.percepts.mean(axis=0), axis=1).mean()
        effects = spread * cosine.unit(prompts - prompts.mean(axis=0))
        self.keep(lesson, lesson.words, prompts, effects, context, ranking=self.settings.ranking)

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        from scipy.special import log_softmax

        groups, order = _groups(words, context)
        parts = []
        for family, members in groups.items():
            cosines = super().score(percepts, members, context)
            parts.append(log_softmax(SHARPNESS * cosines, axis=1) if family else cosines)
        return np.hstack(parts)[:, order]

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        groups, order = _groups(words, context)
        parts = []
        for family, members in groups.items():
            part = super().to_onnx(graph, features, members, context)
            if family:
                part = graph.op("LogSoftmax", graph.op("Mul", part, np.array(SHARPNESS)), axis=1)
            parts.append(part)
        return graph.op("Gather", graph.op("Concat", *parts, axis=1), order, axis=1)


def _groups(words: Sequence[str], context: Context) -> tuple[dict[str | None, list[str]], Ints]:
    """The words with their rivals, by family, and where `words` lie among them all."""

    def family(word: Word) -> str | None:
        return word.family if word.notes.get("ranking") == "family" else None

    asked = {name: family(context.recall(name)) for name in words}
    groups: dict[str | None, list[str]] = {own: [] for own in asked.values()}
    for name in context.memory.words:
        own = asked[name] if name in asked else family(Word.read(context.memory, name))
        if name in asked or (own and own in groups):
            groups[own].append(name)
    places = {name: n for n, name in enumerate(name for own in groups.values() for name in own)}
    return groups, np.array([places[name] for name in words], np.int64)
