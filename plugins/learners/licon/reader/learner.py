"""The learner: it keeps the definitions, and puts each question to a language model."""

from collections.abc import Sequence

import numpy as np

from core import ConceptLearner, Context, Definitions, Floats, Practice, Question, ShowtellError
from plugins.learners.licon.learner import keep_sentences, recall_sentences
from plugins.learners.licon.reader.cache import remembered
from plugins.learners.licon.reader.language_model import LanguageModel, Prompt
from plugins.learners.licon.reader.prompts import reading
from plugins.learners.licon.reader.settings import ReaderSettings
from plugins.support.devices import torch_device


class Reader(ConceptLearner):
    settings: ReaderSettings
    _model: LanguageModel | None = None

    def learn(self, lesson: Definitions | Practice, context: Context) -> None:
        keep_sentences(lesson, context)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        sentences = recall_sentences(context)
        readings = [reading(question, sentences, self.settings.method) for question in questions]
        model = self._model = self._model or self._open(context)
        groups = [own.continuations for own in readings if own.continuations]
        likelihoods = iter(remembered(model.likelihoods, groups, model.identity, context.progress))
        replies = iter(self._replies(model, [p for own in readings for p in own.prompts], context))

        most = max((len(own.weights) for own in readings), default=0)
        scores = np.full((len(readings), most), np.finfo(np.float32).min, np.float32)
        for row, own in zip(scores, readings, strict=True):
            found = [next(replies) for _ in own.prompts] or [next(likelihoods)]
            row[: len(own.weights)] = own.weights @ np.concatenate(found)
        return scores

    def _open(self, context: Context) -> LanguageModel:
        if self.settings.server:
            from plugins.learners.licon.reader.server import ServedModel

            return ServedModel(self.settings, context.progress)
        from plugins.learners.licon.reader.local import LocalModel

        return LocalModel(self.settings, torch_device(context.device), context.progress)

    def _replies(
        self, model: LanguageModel, prompts: Sequence[Prompt], context: Context
    ) -> list[Floats]:
        """Where the model gave none of a prompt's replies, all of them are as likely."""
        found = remembered(model.replies, prompts, model.identity, context.progress)
        if unread := sum(not len(scores) for scores in found):
            problem = (
                f"{unread} of the {len(found)} replies of {self.settings.model} were cut off, or "
                "were none of those asked for, such as yes, no or a letter."
            )
            advice = "Choose a model that follows instructions, and let its server write more."
            if self.settings.logprobs:
                advice = "If the model thinks before it answers, set learner.logprobs=false."
            if unread == len(found):
                raise ShowtellError(f"{problem} {advice}")
            context.progress.warn(f"{problem} They favour no option. {advice}")
        return [
            scores if len(scores) else np.full(len(own.replies), -np.log(len(own.replies)), "f4")
            for own, scores in zip(prompts, found, strict=True)
        ]
