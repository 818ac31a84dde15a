"""The rules of the Task contract."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from core import (
    ChoiceExam,
    Examples,
    Floats,
    Practice,
    Question,
    Registry,
    ScoreExam,
    Stage,
    TaskContext,
    TaskSpec,
    Thing,
)
from core.exams import Exam
from core.hashing import content_key
from core.testing.check import PluginUnderTest, Violation, require
from core.types import Json, Object

FEWEST_TO_JUDGE = 20
"""With so many questions, chance all but never puts every answer in one place."""


def it_gives_and_asks_what_its_spec_says(plugin: PluginUnderTest) -> None:
    spec, stages = plugin.spec, _stages(plugin)
    lessons = [lesson for stage in stages for lesson in stage.lessons]
    exams = _exams(stages)
    for field, declared, found in (
        ("gives", spec.gives, {_kind(lesson) for lesson in lessons}),
        ("asks", spec.asks, {getattr(exam, "request", "score") for exam in exams}),
        (
            "modality",
            [spec.modality],
            {_modality(thing) for piece in (*lessons, *exams) for thing in piece.objects},
        ),
    ):
        extra = sorted(found - set(declared))
        require(not extra, f"It has {extra}, which its spec's `{field}` leaves out.")


def its_perceivers_take_its_objects(plugin: PluginUnderTest) -> None:
    spec = plugin.spec
    for name in (spec.perceiver, *spec.perceiver_by_profile.values()):
        takes = Registry.installed().perceivers[name].takes
        require(takes == spec.modality, f"{name} perceives {takes}s, not {spec.modality}s.")


def it_says_where_its_data_comes_from(plugin: PluginUnderTest) -> None:
    provenance = plugin.create().provenance(TaskContext(data=plugin.data))
    require(isinstance(provenance.get("source"), str), "`provenance` must give a `source`.")
    try:
        json.dumps(dict(provenance), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise Violation(
            f"`provenance` must be JSON, to be saved with a result ({error})."
        ) from None


def each_exam_has_items_and_a_name_of_its_own(plugin: PluginUnderTest) -> None:
    exams = _exams(_stages(plugin))
    require(exams and all(exams), "It has no exam, or an empty one.")
    names = [exam.name for exam in exams]
    require(len(set(names)) == len(names), f"Its exams are {names}. Give each its own `name`.")


def lessons_and_exams_are_disjoint(plugin: PluginUnderTest) -> None:
    """By content, so that a copy under another name is found."""
    taught_by_part: dict[str, set[object]] = defaultdict(set)
    for stage in _stages(plugin):
        taught = taught_by_part[stage.part]
        for lesson in stage.lessons:
            if isinstance(lesson, Examples):
                taught.update(map(content_key, lesson.objects))
            elif isinstance(lesson, Practice):
                taught.update(map(_question_key, lesson.questions))
        for exam in stage.exams:
            seen = sum(_already_taught(exam, taught))
            require(
                not seen,
                f"{seen} of the {len(exam)} items of {exam.name!r} were in a lesson. Split by "
                "content, before any copies are made.",
            )


def a_seed_repeats(plugin: PluginUnderTest) -> None:
    arguments = (plugin.spec.name, plugin.spec.target, _settings(plugin), plugin.data)
    require(
        _digest(*arguments) == plugin.in_new_process(_digest, *arguments),
        "One seed gave other lessons or exams in a new process. Draw from a generator seeded with "
        "`context.seed`, and sort sets and folders before going through them.",
    )


def the_answer_is_not_always_in_one_place(plugin: PluginUnderTest) -> None:
    for exam in _exams(_stages(plugin)):
        if isinstance(exam, ChoiceExam) and len(exam) >= FEWEST_TO_JUDGE:
            require(
                len(set(exam.answers)) > 1,
                f"Each answer of {exam.name!r} is option {exam.answers[0]}. Shuffle the options.",
            )


def the_key_scores_full_marks_and_its_opposite_less(plugin: PluginUnderTest) -> None:
    task, exams = plugin.create(), _exams(_stages(plugin))

    def headline(sign: int) -> float:
        marks = task.metrics({exam.name: exam.mark(sign * _key(exam)) for exam in exams})
        require("all" in marks, "`metrics` must give `all`, the headline.")
        for name, mark in marks.items():
            mean = np.mean(mark.values) if len(mark.values) else 0
            require(abs(mean) <= 1 + 1e-9, f"{name!r} is {mean:.3g}. A metric is a fraction.")
        return float(np.mean(marks["all"].values))

    right, wrong = headline(1), headline(-1)
    require(np.isclose(right, 1), f"The right answers get {right:.3g} for `all`, not 1.")
    require(wrong < right, "The wrong answers get full marks for `all` too.")


def _stages(plugin: PluginUnderTest) -> list[Stage]:
    return list(plugin.create().stages(TaskContext(data=plugin.data)))


def _settings(plugin: PluginUnderTest) -> Json:
    return {**plugin.spec.profiles.get(plugin.profile, {}), **plugin.settings}


def _exams(stages: Sequence[Stage]) -> list[Exam]:
    return [exam for stage in stages for exam in stage.exams]


def _kind(lesson: object) -> str:
    if isinstance(lesson, Examples):
        return "examples"
    return "practice" if isinstance(lesson, Practice) else "definitions"


def _modality(thing: Object) -> str:
    return "text" if isinstance(thing, str) else "table" if isinstance(thing, Mapping) else "image"


def _key(exam: Exam) -> Floats:
    """The scores of a learner that knows every answer."""
    if isinstance(exam, ScoreExam):
        return exam.truth.astype(np.float32)
    widest = max(len(question.options) for question in exam.questions)
    return np.eye(widest, dtype=np.float32)[np.array(exam.answers)]


def _already_taught(exam: Exam, taught: set[object]) -> Iterator[bool]:
    if isinstance(exam, ScoreExam):
        yield from (content_key(thing) in taught for thing in exam.objects)
        return
    for question, answer in zip(exam.questions, exam.answers, strict=True):
        # A distractor may have been taught, as may the subject of an edit that leads somewhere new.
        deciding = (question.subject, question.options[answer])
        keys = [content_key(t.source) for t in deciding if t and t.source is not None]
        yield _question_key(question) in taught or (bool(keys) and taught.issuperset(keys))


def _question_key(question: Question) -> object:
    def key(thing: Thing) -> object:
        return thing.text, None if thing.source is None else content_key(thing.source)

    subject = question.subject and key(question.subject)
    return tuple(question.words), question.text, subject, frozenset(map(key, question.options))


def _digest(name: str, target: str, settings: Json, data: Path | str | None) -> str:
    """Of all that a task gives for one seed."""
    task = TaskSpec(name=name, summary="", target=target, perceiver="").create(settings)
    stages = list(task.stages(TaskContext(data=Path(data) if data else None)))
    known: dict[int, object] = {}

    def plain(value: Any) -> object:
        if id(value) not in known:
            if attrs.has(type(value)):
                # A Thing is often shared by many questions, so each is digested once.
                text = json.dumps(attrs.asdict(value, recurse=False), default=plain)
                known[id(value)] = hashlib.sha256(text.encode()).hexdigest()
            elif isinstance(value, np.generic):
                return value.item()
            elif isinstance(value, Path | np.ndarray) or hasattr(value, "getpixel"):
                known[id(value)] = content_key(value)
            else:
                return dict(value) if isinstance(value, Mapping) else list(value)
        return known[id(value)]

    return json.dumps(stages, default=plain)
