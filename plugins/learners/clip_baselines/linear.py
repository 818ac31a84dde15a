"""CLIP Linear: one two-layer head, with an output for each word.

As in section 5.2, a lesson that brings a new word keeps the first layer, and trains a new, wider
output layer. The words share that first layer, so teaching one changes them all.
"""

from collections.abc import Sequence

import numpy as np

from core import ConceptLearner, Context, Entry, Examples, Floats, Graph
from core.types import Arrays
from plugins.learners.clip_baselines import mlp
from plugins.learners.clip_baselines.mlp import HIDDEN, OUTPUT, forward
from plugins.learners.clip_baselines.training import FitSettings, fit, yes_no_loss


class ClipLinear(ConceptLearner):
    settings: FitSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        if not (words := lesson.teachable()):
            return
        shared = context.memory.state.get(context.learner.name, Entry()).arrays
        hidden = len(shared["hidden_bias"]) if shared else self.settings.hidden
        start = mlp.fresh(lesson.percepts.shape[1], hidden, len(words), context.random("head"))
        start |= self._head(words, context) if all(map(context.knows, words)) else shared
        head = fit(
            start,
            lambda weights, percepts, labels: yes_no_loss(forward(weights, percepts), labels),
            lesson,
            words,
            self.settings,
            context,
        )
        context.memory.state[context.learner.name] = Entry({}, {n: head[n] for n in HIDDEN})
        for index, word in enumerate(words):
            own = {name: np.asarray(head[name][index]) for name in OUTPUT}
            context.keep(word, own, lesson.family_of(word))

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        logits: Floats = forward(self._head(words, context), percepts)
        return logits

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        return mlp.forward_to_onnx(graph, self._head(words, context), features)

    def _head(self, words: Sequence[str], context: Context) -> Arrays:
        outputs = mlp.stacked(words, context)
        return {**context.memory.state[context.learner.name].arrays, **outputs}
