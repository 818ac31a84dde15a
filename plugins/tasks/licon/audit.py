"""`python -m plugins.tasks.licon.audit`: what shortcuts score on the data.

A shortcut answers without the concept's whole definition. The trained ones take the commonest
answer among the practice questions that look most alike to them.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from core import ChoiceExam, Practice, Question, Stage, TaskContext
from plugins.support.concept_generator.concepts import Concept, Curriculum
from plugins.support.concept_generator.rules import Attribute, Specimen, holds
from plugins.tasks.licon.attributes import LiconAttributes
from plugins.tasks.licon.images import LiconImages
from plugins.tasks.licon.synthetic import SyntheticTask

NEIGHBOURS = 15


def shortcuts(task: SyntheticTask, seeds: Sequence[int]) -> dict[tuple[str, str], list[bool]]:
    """Whether each shortcut gets each question right, by shortcut and by kind of question."""
    marks: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for seed in seeds:
        stages = _stages(task, seed)
        for subset, usual, paired in zip(task.subsets, stages[::2], stages[1::2], strict=True):
            practice = next(lesson for lesson in usual.lessons if isinstance(lesson, Practice))
            shortcut = _Shortcuts(task.curriculum(subset, seed), practice)
            for exam in (*usual.exams, *paired.exams):
                assert isinstance(exam, ChoiceExam)
                for question, answer in zip(exam.questions, exam.answers, strict=True):
                    kind = "paired" if exam in paired.exams else question.kind
                    for name, choice in shortcut.choices(question):
                        marks[name, kind].append(bool(choice == answer))
    return marks


class _Shortcuts:
    def __init__(self, curriculum: Curriculum, practice: Practice) -> None:
        self.schema = curriculum.schema
        held_out = [*curriculum.exam, *(c for pair in curriculum.siblings for c in pair)]
        self.concepts: Mapping[str, Concept] = {concept.name: concept for concept in held_out}
        answered = list(zip(practice.questions, practice.answers, strict=True))
        self.positions = Counter((q.kind, int(answer)) for q, answer in answered)
        self.right = Counter(self._cue(q, answer) for q, answer in answered)
        self.offered = Counter(self._cue(q, i) for q, _ in answered for i in range(len(q.options)))
        objects = [(q, answer) for q, answer in answered if q.kind == "classify"]
        self.objects = np.array([list(self._specimen(q).values()) for q, _ in objects])
        self.members = np.array([q.options[answer].text == "yes" for q, answer in objects])

    def choices(self, question: Question) -> Iterator[tuple[str, int]]:
        def best(score: Callable[[int], float]) -> int:
            return max(range(len(question.options)), key=score)

        def saying(yes: bool) -> int:
            return best(lambda index: (question.options[index].text == "yes") == yes)

        def record(index: int) -> float:
            cue = self._cue(question, index)
            return (self.right[cue] + 1) / (self.offered[cue] + 2)

        yield "the option's position", best(lambda index: self.positions[question.kind, index])
        yield "the options, and any known concept named", best(record)
        if question.kind == "classify":
            specimen = self._specimen(question)
            yield "the object alone", saying(self._seems_a_member(specimen))
            parent = self.concepts[question.words[0]].parents[0]
            yield "the true rule of one parent", saying(holds(parent.rule, specimen))

    def _seems_a_member(self, specimen: Specimen) -> bool:
        gaps = np.abs(self.objects - list(specimen.values()))
        widths = [len(a.values) / 2 if a.landmarks else 1 for a in self.schema]
        nearest = np.argsort(np.minimum(gaps / widths, 1).sum(axis=1), kind="stable")[:NEIGHBOURS]
        return bool(self.members[nearest].mean() > 0.5)

    def _cue(self, question: Question, index: int) -> tuple[object, ...]:
        option = question.options[index]
        image = option.source.stem.rsplit("_", 1)[0] if isinstance(option.source, Path) else ""
        return question.kind, *question.words[1:], option.text, image

    def _specimen(self, question: Question) -> dict[Attribute, int]:
        """The object's true attributes, which for an image is more than a learner could see."""
        assert question.subject is not None
        row, source = question.subject.row, question.subject.source
        values = row.values() if row else Path(str(source)).stem.split("_")
        return {a: a.values.index(value) for a, value in zip(self.schema, values, strict=False)}


def _stages(task: SyntheticTask, seed: int) -> list[Stage]:
    context = TaskContext(seed=seed)
    if isinstance(task, LiconImages):
        return task.unrendered_stages(context)
    return list(task.stages(context))


def main() -> None:
    from tabulate import tabulate

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many to pool shortcuts over")
    arguments = parser.parse_args()
    for task in (LiconAttributes(), LiconImages()):
        marks = shortcuts(task, range(max(1, arguments.seeds)))
        kinds = ("classify", "attribute", "relation", "paired")
        rows = [
            [name, *(100 * np.mean(marks[name, k]) if marks[name, k] else None for k in kinds)]
            for name in dict.fromkeys(name for name, _ in list(marks))
        ]
        print(f"\n{tabulate(rows, [f'{task.name}, % right', *kinds], floatfmt='.1f')}")


if __name__ == "__main__":
    main()
