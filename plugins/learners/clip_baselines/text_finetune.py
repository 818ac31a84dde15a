"""CLIP Text Finetune: two layers on a word's prompt, trained to lie near the word's percepts.

The paper gives the layers (appendix B) but no loss. Here it is the squared error that its exam
uses. The head reads standardised prompts, which otherwise differ too little to train on, and its
output is added to the mean percept.
"""

from typing import TYPE_CHECKING

import attrs

from core import YES, Context, Examples
from plugins.learners.clip_baselines import cosine, mlp
from plugins.learners.clip_baselines.text_baseline import TextBaseline, TextSettings
from plugins.learners.clip_baselines.training import FitSettings, Weights, fit
from plugins.support.standardisation import Standardiser

if TYPE_CHECKING:
    from torch import Tensor


@attrs.frozen(slots=False)
class TextFinetuneSettings(TextSettings, FitSettings):
    hidden: int = attrs.field(default=66, validator=attrs.validators.ge(1))


class ClipTextFinetune(TextBaseline):
    settings: TextFinetuneSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        if not (words := lesson.teachable()):
            return
        prompts = cosine.embed_words(words, self.settings.prompt, context)
        prompts = Standardiser.fit(prompts).apply(prompts)
        mean_percept = lesson.percepts.mean(axis=0)

        def loss(weights: Weights, percepts: "Tensor", labels: "Tensor") -> "Tensor":
            effects: Tensor = mlp.forward(weights, percepts.new_tensor(prompts))
            # |effect − offset|², less the offset's own length, which no weight can change.
            offsets = percepts - percepts.new_tensor(mean_percept)
            errors = effects.square().sum(dim=1) - 2 * offsets @ effects.T
            return (errors * (labels == YES)).mean()

        dim = len(mean_percept)
        start = mlp.fresh(dim, self.settings.hidden, dim, context.random("head"))
        effects = mlp.forward(fit(start, loss, lesson, words, self.settings, context), prompts)
        self.keep(lesson, words, mean_percept + effects, effects, context)
