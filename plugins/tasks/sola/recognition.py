"""Multi-attribute recognition (section 5.1): one lesson of 23 words, then one exam."""

from collections.abc import Iterator

from core import Stage, TaskContext
from plugins.tasks.sola.task import SolaTask, exam


class NovelCombinations(SolaTask):
    splits = ("train", "novel")

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        images = self.images(context)
        yield Stage([self.lesson(images["train"], context)], [exam("nc", images["novel"])])


class Variations(SolaTask):
    splits = ("train", "variation")

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        images = self.images(context)
        yield Stage([self.lesson(images["train"], context)], [exam("var", self.variations(images))])
