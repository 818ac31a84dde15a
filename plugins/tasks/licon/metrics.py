"""The baselines that stand beside a Licon score, and the mean over subsets."""

from collections.abc import Sequence

import attrs
import numpy as np

from core import ChoiceExam, Floats, Marks, evenly_weighted


@attrs.frozen(eq=False, kw_only=True)
class ExamWithBaselines(ChoiceExam):
    """Also marks `chance`, and `majority`: always the position that is most often right here."""

    def mark(self, scores: Floats) -> dict[str, Marks]:
        chance = np.array([1 / len(question.options) for question in self.questions])
        majority = self.answers == np.bincount(self.answers).argmax()
        baselines = {"chance": Marks(chance, self.groups), "majority": Marks(majority, self.groups)}
        return {**super().mark(scores), **baselines}


def mean_over(subsets: Sequence[Marks]) -> Marks:
    """Marks whose mean counts each subset once, however many questions it has."""
    subsets = [marks for marks in subsets if len(marks.values)]
    if not subsets:
        return Marks(np.empty(0))
    groups, values = [], evenly_weighted([marks.values for marks in subsets])
    for index, marks in enumerate(subsets):
        assert marks.groups is not None
        groups.append(marks.groups * len(subsets) + index)
    return Marks(np.concatenate(values), np.concatenate(groups))
