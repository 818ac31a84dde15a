"""Comparative learning, as in Bao, Lattimer and Chai (ACL 2023), section 4.1 and appendix B.

Where it departs from the paper, or settles what the paper leaves open:
- Distances are averaged over a batch, as in the authors' code. Algorithm 1 sums them, and then
  its threshold of 0.008 means nothing.
- The threshold is tested after each block of steps, also as in their code. Tested on every step,
  it stops training almost at once. A word still above it gets a further block in that epoch, and
  Adam starts afresh with each block.
- The filter is held between 0 and 1, because equations 3 and 4 use it as a mask.
- The stored centroid is that of all the word's examples, and not of the last batch.
- A lesson's words train side by side. They share nothing, so each ends as it would alone.
"""

from collections.abc import Sequence

from core import Context, Examples
from core.types import Arrays
from plugins.learners.comparative.learner import ModularLearner
from plugins.learners.comparative.settings import ComparativeSettings


class Comparative(ModularLearner):
    settings: ComparativeSettings

    def train(self, lesson: Examples, words: Sequence[str], context: Context) -> list[Arrays]:
        from plugins.learners.comparative.paper_training import train_words

        modules = self.starting_modules(lesson, words, context)
        return train_words(lesson, modules, self.settings, context)
