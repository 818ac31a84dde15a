"""Comparative learning with a margin for each sample. This is showtell's own method.

It keeps the paper's independent module for each word, and its aligned pairs, and changes this:
- Features are standardised, and the result is folded back into the stored weights.
- Each sample must fall on its own side of distance 1, and each positive must be nearer than its
  aligned negative. The paper asks only that the two batches' mean distances be 0 and 1.
- Both halves of a pair are moved by a *transplant*: the difference between two other objects that
  the word's family cannot tell apart. So the word meets combinations that the lesson lacks.
- A word keeps a `ReplayModel` of its pairs, from which later lessons rehearse it.
- It imagines with exaggeration: the paper's vector, pushed along each word's *direction*, in which
  the word's module finds objects ever more like the word.
- It edits by the change that the new word's replay model expects of this very object, so the old
  word need not be known.
"""

from collections.abc import Sequence

import numpy as np

from core import Context, Examples, Floats
from core.types import Arrays
from plugins.learners.comparative.learner import ModularLearner
from plugins.learners.comparative.replay import ReplayModel
from plugins.learners.comparative.settings import DIRECTION, MarginSettings


class ComparativeMargin(ModularLearner):
    settings: MarginSettings

    def train(self, lesson: Examples, words: Sequence[str], context: Context) -> list[Arrays]:
        from plugins.learners.comparative.margin_training import train_words

        return train_words(
            lesson, self.starting_modules(lesson, words, context), self.settings, context
        )

    def imagine(self, phrases: Sequence[Sequence[str]], context: Context) -> Floats:
        ways = {word: context.recall(word).arrays[DIRECTION] for word in set().union(*phrases)}
        pushes = np.array([sum(ways[word] for word in phrase) for phrase in phrases], np.float32)
        return super().imagine(phrases, context) + self.settings.emphasis * pushes

    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: Context
    ) -> Floats:
        """A word that kept no replay model is edited as in the paper."""
        edited = super().edit(percepts, minus, plus, context)
        for word in set(plus):
            if replay := ReplayModel.from_arrays(context.recall(word).arrays):
                rows = np.array(plus) == word
                change = replay.change(percepts[rows])
                edited[rows] = percepts[rows] + self.settings.edit_emphasis * change
        return edited
