"""What the two text baselines share: each word is a vector that began as a prompt.

The paper adds and subtracts raw text embeddings. Those lie far from every image, so here a word's
*effect* is measured from the mean of the words, and added to the mean percept. On validation
folds that, and exaggerating it, each made the baselines stronger.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from attrs.validators import gt

from core import ConceptLearner, Context, Examples, Floats, Graph
from plugins.learners.clip_baselines import cosine, mlp


@attrs.frozen(slots=False)
class TextSettings:
    prompt: str = attrs.field(default=cosine.PROMPT, validator=cosine.names_one_word)
    """A word's text, with {} where the word goes."""
    emphasis: float = attrs.field(default=4.0, validator=gt(0))
    """How many times its natural size an effect is in imagining."""
    edit_emphasis: float = attrs.field(default=2.0, validator=gt(0))
    """The same, in editing."""


class TextBaseline(ConceptLearner):
    """A word's score is the cosine of a percept with its vector."""

    settings: TextSettings

    def keep(
        self,
        lesson: Examples,
        words: Sequence[str],
        vectors: Floats,
        effects: Floats,
        context: Context,
        **notes: str,
    ) -> None:
        mean_percept = lesson.percepts.mean(axis=0)
        for word, vector, effect in zip(words, vectors, effects, strict=True):
            arrays = {"vector": vector, "effect": effect, "backdrop": mean_percept}
            context.keep(word, arrays, lesson.family_of(word), notes)

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        return cosine.cosines(percepts, mlp.stacked(words, context)["vector"])

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        return cosine.cosines_to_onnx(graph, features, mlp.stacked(words, context)["vector"])

    def imagine(self, phrases: Sequence[Sequence[str]], context: Context) -> Floats:
        imagined = {}
        for phrase in set(map(tuple, phrases)):
            own = mlp.stacked(phrase, context)
            effect = self.settings.emphasis * own["effect"].sum(axis=0)
            imagined[phrase] = own["backdrop"].mean(axis=0) + effect
        return np.stack([imagined[tuple(phrase)] for phrase in phrases])

    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: Context
    ) -> Floats:
        effect = {word: context.recall(word).arrays["effect"] for word in {*minus, *plus}}
        changes = np.stack(
            [effect[new] - effect[old] for old, new in zip(minus, plus, strict=True)]
        )
        edited: Floats = percepts + self.settings.edit_emphasis * changes
        return edited
