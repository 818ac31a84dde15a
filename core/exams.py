"""Exams, with their keys. They stay with the runner: a learner gets only percepts or questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from core.lessons import YES, Perceive
from core.questions import Question, objects_in
from core.types import Flags, Floats, Ints, Json, Object


@attrs.frozen(eq=False)
class Marks:
    """One number for each item. A metric is their mean."""

    values: NDArray[Any]
    groups: Ints | None = None
    """Items of one group (views of one object, say) are resampled together for an interval."""
    runs: Ints | None = None
    """Where an exam is several runs, each item's run, for the deviation between them."""

    def where(self, chosen: Flags) -> "Marks":
        groups, runs = (None if ids is None else ids[chosen] for ids in (self.groups, self.runs))
        return Marks(self.values[chosen], groups, runs)


def evenly_weighted(parts: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
    """The parts' marks, so that their joint mean counts each part once, whatever its size."""
    if len({len(own) for own in parts}) == 1:
        return parts
    # Weighting only the departures from each part's mean keeps a resampled interval right.
    overall = np.mean([own.mean() for own in parts])
    size = np.mean([len(own) for own in parts])
    return [overall + (own - own.mean()) * size / len(own) for own in parts]


def _yeses(labels: Any) -> Flags:
    yeses: Flags = np.asarray(labels) == YES
    return yeses


@attrs.frozen(eq=False, kw_only=True)
class ScoreExam:
    """Asks for a score for each object and word.

    An object with k true words is given the learner's top k, over the whole vocabulary. A family
    is right if its true word is among them, and `all` is right if every true word is.
    """

    words: Sequence[str]
    objects: Sequence[Object]
    truth: Flags = attrs.field(converter=_yeses)
    """[objects, words]"""
    families: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    groups: Ints | None = None
    name: str = "exam"

    def __attrs_post_init__(self) -> None:
        shape = (len(self.objects), len(self.words))
        if self.truth.shape != shape:
            raise ValueError(f"truth must be [objects, words] = {shape}, not {self.truth.shape}")

    def __len__(self) -> int:
        return len(self.objects)

    def perceived(self, perceive: Perceive) -> tuple[Self, Floats]:
        """The exam that marks the scores, and the percepts to score. By default, one an object."""
        return self, perceive(self.objects)

    def choose(self, scores: Floats) -> Flags:
        """[objects, words] the words that the scores name. Override this for another rule."""
        ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)
        named: Flags = ranks < self.truth.sum(axis=1, keepdims=True)
        return named

    def mark(self, scores: Floats) -> dict[str, Marks]:
        missed = self.truth & ~self.choose(scores)
        marks = {}
        for family, members in self.families.items():
            columns = np.isin(self.words, members)
            right = Marks(missed[:, columns].sum(axis=1) == 0, self.groups)
            marks[family] = right.where(self.truth[:, columns].sum(axis=1) > 0)
        return {**marks, "all": Marks(missed.sum(axis=1) == 0, self.groups)}

    def records(self, scores: Floats) -> list[Json]:
        """What was asked and answered, item by item, to be saved."""
        words = np.array(self.words)
        return [
            {
                "object": _reference(thing),
                "truth": words[truth].tolist(),
                "predicted": words[named].tolist(),
                "right": bool(named[truth].all()),
                "scores": dict(zip(self.words, _rounded(row), strict=True)),
            }
            for thing, truth, named, row in zip(
                self.objects, self.truth, self.choose(scores), scores, strict=True
            )
        ]


@attrs.frozen(eq=False, kw_only=True)
class ChoiceExam:
    """Multiple-choice questions. The option with the highest score is the learner's answer."""

    questions: Sequence[Question]
    answers: Ints
    request: Literal["answer", "imagine", "edit"] = "answer"
    """With `imagine` or `edit`, the learner gives a vector, and the nearest option is taken."""
    parts: Mapping[str, Flags] = attrs.field(factory=dict)
    """Named subsets of the questions, each of which gets a metric of its own."""
    groups: Ints | None = None
    runs: Ints | None = None
    name: str = "exam"

    def __attrs_post_init__(self) -> None:
        if len(self.questions) != len(self.answers):
            raise ValueError("an exam needs one answer for each question")

    def __len__(self) -> int:
        return len(self.questions)

    @property
    def objects(self) -> Sequence[Object]:
        return objects_in(self.questions)

    def choose(self, scores: Floats) -> Ints:
        """[questions] the best option of each. Columns past a question's options are padding."""
        rows = zip(self.questions, scores, strict=True)
        return np.array([row[: len(question.options)].argmax() for question, row in rows])

    def mark(self, scores: Floats) -> dict[str, Marks]:
        right = Marks(self.choose(scores) == self.answers, self.groups, self.runs)
        return {**{name: right.where(part) for name, part in self.parts.items()}, "all": right}

    def records(self, scores: Floats) -> list[Json]:
        """What was asked and answered, item by item, to be saved."""

        def option(question: Question, index: int) -> object:
            chosen = question.options[index]
            return chosen.text or _reference(chosen.source)

        groups = np.arange(len(self)) if self.groups is None else self.groups
        return [
            {
                "kind": question.kind,
                "words": list(question.words),
                "question": question.text,
                "object": question.subject and _reference(question.subject.source),
                "truth": option(question, answer),
                "predicted": option(question, choice),
                "right": bool(choice == answer),
                "answer": int(answer),
                "group": int(group),
                "scores": _rounded(row[: len(question.options)]),
            }
            for question, answer, choice, group, row in zip(
                self.questions, self.answers, self.choose(scores), groups, scores, strict=True
            )
        ]


Exam: TypeAlias = ScoreExam | ChoiceExam


def _reference(thing: Object | None) -> object:
    """An object as JSON. An image held in memory has no such form."""
    if isinstance(thing, Mapping):
        return dict(thing)
    return str(thing) if isinstance(thing, Path | str) else None


def _rounded(row: Floats) -> list[float]:
    return [float(f"{score:.6g}") for score in row]
