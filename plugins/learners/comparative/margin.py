"""Comparative learning with a margin for each sample. This is showtell's own method.

It keeps the paper's independent module for each word, and its aligned pairs, and changes this:
- Features are standardised, and the result is folded back into the stored weights.
- Each sample must fall on its own side of distance 1, and each positive must be nearer than its
  aligned negative. The paper asks only that the two batches' mean distances be 0 and 1.
- Both halves of a pair are moved by a *transplant*: the difference between two other objects that
  the word's family cannot tell apart. So the word meets combinations that the lesson lacks.
- A word keeps an `Impression` of its pairs, from which later lessons rehearse it.
- It imagines a caricature: the paper's vector, pushed along each word's *accent*, the direction
  in which the word's module finds objects ever more like the word.
- It edits by the change that the new word's impression expects of this very object, so the old
  word need not be known.
"""

from collections.abc import Sequence

import attrs
import numpy as np
from attrs.validators import ge, gt

from core import Context, Examples, Floats
from core.types import Arrays
from plugins.learners.comparative.impression import Impression
from plugins.learners.comparative.learner import ModularLearner, ModuleSettings

ACCENT = "accent"


@attrs.frozen
class MarginSettings(ModuleSettings):
    hidden: int = attrs.field(default=32, validator=ge(1))
    batch: int = attrs.field(default=64, validator=ge(2))
    steps: int = attrs.field(default=300, validator=ge(1))
    rate: float = attrs.field(default=3e-3, validator=gt(0))
    decay: float = attrs.field(default=2.0, validator=ge(0))
    sharpness: float = attrs.field(default=2.0, validator=gt(0))
    """How quickly a sample stops counting once it is on the right side."""
    pairing: float = attrs.field(default=2.0, validator=ge(0))
    """The weight of comparing a positive with its own aligned negative."""
    transplant: float = attrs.field(default=0.3, validator=ge(0))
    impression: int = attrs.field(default=48, validator=ge(0))
    """The rank of a word's impression. With 0, none is kept and nothing is rehearsed."""
    newcomers: float = attrs.field(default=0.04, validator=ge(0))
    """How hard a known word is set against a new sibling; 1 is as hard as against any other."""
    emphasis: float = attrs.field(default=4.0, validator=ge(0))
    """How far imagining goes along an accent, in mean distances between a pair's two halves."""
    edit_emphasis: float = attrs.field(default=2.0, validator=gt(0))


class ComparativeMargin(ModularLearner):
    settings: MarginSettings

    def train(self, lesson: Examples, words: Sequence[str], context: Context) -> list[Arrays]:
        from plugins.learners.comparative.margin_training import train_words

        return train_words(
            lesson, self.starting_modules(lesson, words, context), self.settings, context
        )

    def imagine(self, phrases: Sequence[Sequence[str]], context: Context) -> Floats:
        accents = {word: context.recall(word).arrays[ACCENT] for word in set().union(*phrases)}
        pushes = np.array([sum(accents[word] for word in phrase) for phrase in phrases], np.float32)
        return super().imagine(phrases, context) + self.settings.emphasis * pushes

    def edit(
        self, percepts: Floats, minus: Sequence[str], plus: Sequence[str], context: Context
    ) -> Floats:
        """A word that kept no impression is edited as in the paper."""
        edited = super().edit(percepts, minus, plus, context)
        for word in set(plus):
            if impression := Impression.among(context.recall(word).arrays):
                rows = np.array(plus) == word
                change = impression.change(percepts[rows])
                edited[rows] = percepts[rows] + self.settings.edit_emphasis * change
        return edited
