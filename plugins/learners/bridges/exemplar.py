"""A bridge that lets a learner of examples take prose definitions.

A definition's own percept is its word's one example, and the other definitions are its
counter-examples. An option is then scored like any object. Practice questions are not used.
"""

from collections.abc import Sequence

import numpy as np

from core import (
    ConceptLearner,
    Context,
    Definitions,
    Examples,
    Floats,
    Practice,
    Question,
    ShowtellError,
    checked,
)
from plugins.learners.bridges import BridgeSettings, start_base
from plugins.support.negation import without_negation


class Exemplar(ConceptLearner):
    settings: BridgeSettings

    def learn(self, lesson: Definitions | Practice, context: Context) -> None:
        base, inner = start_base(self.settings, context)
        if isinstance(lesson, Practice):
            return
        told = {word: sentence for word, sentence in lesson.sentences.items() if sentence.strip()}
        embedded = context.text.embed_text(list(told.values())) if told else ()
        percepts = dict(zip(told, embedded, strict=True))
        with context.memory.transaction():
            for word, sentence in lesson.sentences.items():
                arrays = {"percept": percepts[word]} if word in told else {}
                context.keep(word, arrays, notes={"sentence": sentence})
            stored = {word: context.recall(word).arrays for word in context.memory.words}
            shown = [word for word, arrays in stored.items() if arrays]
            # A word that was told alone had no counter-example until now.
            words = [word for word in shown if word in told or not inner.knows(word)]
            if words and len(shown) > 1:
                examples = Examples(
                    words=words,
                    labels=[[row == word for word in words] for row in shown],
                    percepts=np.stack([stored[word]["percept"] for word in shown]),
                )
                base.learn(examples, inner)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        """A word whose definition was withheld is guessed at."""
        base, inner = start_base(self.settings, context)
        most = max((len(question.options) for question in questions), default=0)
        answers = np.zeros((len(questions), most), np.float32)
        for row, question in zip(answers, questions, strict=True):
            word, percepts = question.words[0], [option.percept for option in question.options]
            if any(percept is None for percept in percepts):
                raise ShowtellError(
                    f"exemplar scores options by their percepts, and those of {question.text!r} "
                    "have none. Give each option a `source`."
                )
            if context.recall(word).arrays:
                scores = base.score(np.array(percepts, np.float32), (word,), inner)
                scores = checked(scores, (len(percepts), 1), f"The learner {self.settings.base}")
                row[: len(percepts)] = without_negation(question.text).sign * scores[:, 0]
        return answers
