"""Compositional imagination and reasoning (section 5.3, table 2).

The paper judges editing by eye. Here an edit must also retrieve the right object from all the
objects in the same light and view. The questions are the same for every seed.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import attrs
import numpy as np
from attrs.validators import ge

from core import ChoiceExam, Marks, Question, ShowtellError, Stage, TaskContext, Thing
from core.types import Flags
from plugins.tasks.sola.catalog import FAMILIES, Item
from plugins.tasks.sola.task import SolaSettings, SolaTask, numbered

T = TypeVar("T")


@attrs.frozen
class CompositionSettings(SolaSettings):
    runs: int = attrs.field(default=15, validator=ge(1))
    """Runs of the exam on imagining."""
    questions: int = attrs.field(default=100, validator=ge(3))
    """In each run."""
    edits: int = attrs.field(default=600, validator=ge(3))
    """Questions in the exam on editing."""


class Composition(SolaTask):
    settings: CompositionSettings
    splits = ("train", "novel")

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        images = self.images(context)
        things = {
            item: Thing(source=path) for shown in images.values() for item, path in shown.items()
        }
        novel = list(images["novel"])
        exams = [self._editing(novel, things), self._imagining(novel, things)]
        yield Stage([self.lesson(images["train"], context)], exams)

    def metrics(self, marks: Mapping[str, Mapping[str, Marks]]) -> Mapping[str, Marks]:
        edits = {"edit" if k == "all" else f"edit_{k}": mark for k, mark in marks["edit"].items()}
        return {**edits, **marks["imagine"]}

    def _imagining(self, novel: Sequence[Item], things: Mapping[Item, Thing]) -> ChoiceExam:
        """Two words, and three images never trained on. A distractor has one of the words."""
        random = np.random.default_rng(0)
        pools: dict[frozenset[str], list[Item]] = defaultdict(list)
        for item in novel:
            for pair in itertools.combinations(item.words, 2):
                pools[frozenset(pair)].append(item)
        askable = {
            f"{first}_{second}": [
                (pair, choices)
                for pair in itertools.product(FAMILIES[first], FAMILIES[second])
                if all(choices := _choices(pair, FAMILIES[first], FAMILIES[second], pools))
            ]
            for first, second in itertools.combinations(FAMILIES, 2)
        }
        count = self.settings.runs * self.settings.questions
        kinds = list(itertools.islice(itertools.cycle(askable), count))
        questions, answers = [], []
        for kind in kinds:
            pair, choices = _one_of(askable[kind], random)
            shown = [things[_one_of(_one_of(choice, random), random)] for choice in choices]
            order = random.permutation(len(shown)).tolist()
            options = [shown[index] for index in order]
            questions.append(
                Question(kind="depict", words=pair, text=" ".join(pair), options=options)
            )
            answers.append(order.index(0))
        return ChoiceExam(
            name="imagine",
            request="imagine",
            questions=questions,
            answers=np.array(answers),
            parts=_parts(kinds),
            groups=numbered(question.words for question in questions),
            runs=np.arange(count) // self.settings.questions,
        )

    def _editing(self, novel: Sequence[Item], things: Mapping[Item, Thing]) -> ChoiceExam:
        """One word of an object is exchanged, to make a combination never trained on."""
        random = np.random.default_rng(1)
        galleries: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in sorted(things, key=lambda item: item.stem):
            galleries[item.light, item.view].append(item)
        kinds = list(itertools.islice(itertools.cycle(FAMILIES), self.settings.edits))
        questions, answers, targets = [], [], []
        for family in kinds:
            target = _one_of(novel, random)
            gallery = galleries[target.light, target.view]
            plus = getattr(target, family)
            kept = set(target.words) - {plus}
            start = _one_of([i for i in gallery if kept < {*i.words} and i != target], random)
            minus = getattr(start, family)
            questions.append(
                Question(
                    kind="edit",
                    words=(minus, plus),
                    text=f"this object, but {plus} and not {minus}",
                    subject=things[start],
                    options=[things[item] for item in gallery],
                )
            )
            answers.append(gallery.index(target))
            targets.append(target.words)
        return ChoiceExam(
            name="edit",
            request="edit",
            questions=questions,
            answers=np.array(answers),
            parts=_parts(kinds),
            groups=numbered(targets),
        )


def _choices(
    pair: tuple[str, str],
    firsts: Sequence[str],
    seconds: Sequence[str],
    pools: Mapping[frozenset[str], list[Item]],
) -> list[list[list[Item]]]:
    """For the right option and each distractor, the images of each pair that it could show."""
    first, second = pair
    options = (
        [pair],
        [(first, other) for other in seconds if other != second],
        [(other, second) for other in firsts if other != first],
    )
    return [[pools[frozenset(p)] for p in pairs if frozenset(p) in pools] for pairs in options]


def _one_of(candidates: Sequence[T], random: np.random.Generator) -> T:
    if not candidates:
        raise ShowtellError("These SOLA images are too few to ask about. The copy is incomplete.")
    return candidates[int(random.integers(len(candidates)))]


def _parts(kinds: Sequence[str]) -> dict[str, Flags]:
    return {kind: np.array(kinds) == kind for kind in dict.fromkeys(kinds)}
