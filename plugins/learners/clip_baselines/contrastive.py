"""CLIP Contrastive: a two-layer head on the percept, trained to lie near its words' prompts.

Appendix B gives the head an output for each word, yet also embeds the words as text. Here the head
ends in the text tower's space, and its cosines with the prompts are those outputs, so a new word
needs only a new prompt. The loss is InfoNCE over the vocabulary, for each of an object's words.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from core import UNLABELLED, YES, ConceptLearner, Context, Entry, Examples, Floats, Graph
from plugins.learners.clip_baselines import cosine, mlp
from plugins.learners.clip_baselines.training import FitSettings, Weights, fit

if TYPE_CHECKING:
    from torch import Tensor


@attrs.frozen
class ContrastiveSettings(FitSettings):
    prompt: str = attrs.field(default=cosine.PROMPT, validator=cosine.names_one_word)
    """A word's text, with {} where the word goes."""
    temperature: float = attrs.field(default=0.15, validator=attrs.validators.gt(0))
    """What the cosines are divided by in the loss."""


class ClipContrastive(ConceptLearner):
    settings: ContrastiveSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        if not (words := lesson.teachable()):
            return
        prompts = cosine.embed_words(words, self.settings.prompt, context)

        def loss(weights: Weights, percepts: "Tensor", labels: "Tensor") -> "Tensor":
            projected: Tensor = mlp.forward(weights, percepts)
            similarity = (
                projected / projected.norm(dim=1, keepdim=True) @ percepts.new_tensor(prompts).T
            )
            logits = (similarity / self.settings.temperature).masked_fill(
                labels == UNLABELLED, -1e4
            )
            surprise: Tensor = -(logits.log_softmax(dim=1) * (labels == YES)).sum(dim=1).mean()
            return surprise

        dim, state = lesson.percepts.shape[1], context.memory.state
        start = (
            state[context.learner.name].arrays
            if context.learner.name in state
            else mlp.fresh(dim, self.settings.hidden, dim, context.random("head"))
        )
        head = fit(start, loss, lesson, words, self.settings, context)
        state[context.learner.name] = Entry({}, head)
        for word, prompt in zip(words, prompts, strict=True):
            context.keep(word, {"prompt": prompt}, lesson.family_of(word))

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        prompts = mlp.stacked(words, context)["prompt"]
        head = context.memory.state[context.learner.name].arrays
        return cosine.cosines(mlp.forward(head, percepts), prompts)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        prompts = mlp.stacked(words, context)["prompt"]
        head = context.memory.state[context.learner.name].arrays
        projected = mlp.forward_to_onnx(graph, head, features)
        return cosine.cosines_to_onnx(graph, projected, prompts)
