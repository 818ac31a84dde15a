"""Continual word acquisition (section 5.2, figure 6).

Round 1 teaches the 20 known words. Round 2 labels all 23, and its exams rank all 23.
"""

from collections.abc import Iterator, Mapping
from typing import Literal

import attrs
import numpy as np

from core import Marks, ScoreExam, Stage, TaskContext
from plugins.tasks.sola.catalog import NEW_WORDS, Item
from plugins.tasks.sola.task import WORDS, SolaSettings, SolaTask, T, exam, only

KNOWN_WORDS = tuple(word for word in WORDS if word not in NEW_WORDS)


@attrs.frozen
class ContinualSettings(SolaSettings):
    round2: Literal["unknown", "everything"] = "unknown"
    """Round 2's images: those with a new word, or the whole training split."""


class Continual(SolaTask):
    settings: ContinualSettings
    splits = ("train", "novel", "variation")

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        images = self.images(context)
        train = images["train"]
        before: list[ScoreExam] = []
        after: list[ScoreExam] = []
        for name, shown in (("nc", images["novel"]), ("var", self.variations(images))):
            known, new = _divided(shown)
            before.append(exam(f"{name}_known_before", known, KNOWN_WORDS))
            after += [exam(f"{name}_known_after", known), exam(f"{name}_new", new)]
        known, new = _divided(train)
        yield Stage([self.lesson(known, context, KNOWN_WORDS)], before)
        yield Stage(
            [self.lesson(new if self.settings.round2 == "unknown" else train, context)], after
        )

    def metrics(self, marks: Mapping[str, Mapping[str, Marks]]) -> Mapping[str, Marks]:
        metrics: dict[str, Marks] = {}
        for name, forgetting, whole in (
            ("var", "var_forgetting", "var"),
            ("nc", "forgetting", "all"),
        ):
            exams = [f"{name}_{part}" for part in ("known_before", "known_after", "new")]
            before, after, new = (marks[part]["all"] for part in exams)
            metrics |= dict(zip(exams, (before, after, new), strict=True))
            metrics[forgetting] = Marks(before.values.astype(int) - after.values, after.groups)
            metrics[whole] = _joined(after, new)
        return metrics


def _divided(images: Mapping[Item, T]) -> tuple[Mapping[Item, T], Mapping[Item, T]]:
    """The images with only known words, and those with a new one."""
    known = {item for item in images if item.known}
    return only(images, known), only(images, images.keys() - known)


def _joined(first: Marks, second: Marks) -> Marks:
    assert first.groups is not None
    assert second.groups is not None
    groups = np.concatenate([first.groups, second.groups + first.groups.max() + 1])
    return Marks(np.concatenate([first.values, second.values]), groups)
