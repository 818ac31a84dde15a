"""Putting an exam to a learner, which sees percepts and questions but never the key."""

from collections.abc import Sequence

import attrs
import numpy as np

from core import (
    ChoiceExam,
    ConceptLearner,
    Context,
    Editor,
    Explainer,
    Floats,
    Imaginer,
    Marks,
    Question,
    ScoreExam,
    Thing,
    checked,
)
from core.exams import Exam
from core.lessons import Perceive
from core.questions import perceive_questions
from core.types import Json


@attrs.frozen(eq=False)
class Evaluation:
    """A finished exam: its marks, and a record of each item."""

    marks: dict[str, Marks]
    records: list[Json]


def evaluate(
    exam: Exam, learner: ConceptLearner, context: Context, perceive: Perceive
) -> Evaluation:
    who = f"The learner {context.learner.name}"
    remarks: Sequence[Json] = [{}] * len(exam)
    if isinstance(exam, ScoreExam):
        exam, percepts = exam.perceived(perceive)
        given = learner.score(percepts, tuple(exam.words), context)
        scores = checked(given, (len(percepts), len(exam.words)), who)
    else:
        questions = perceive_questions(exam.questions, perceive)
        scores = _score_options(exam, questions, learner, context, who)
        if isinstance(learner, Explainer):
            remarks = [{"explanation": text} for text in learner.explain(questions, context)]
    records: list[Json] = [
        {"exam": exam.name, "item": item, **record, **remark}
        for item, (record, remark) in enumerate(zip(exam.records(scores), remarks, strict=True))
    ]
    return Evaluation(exam.mark(scores), records)


def _score_options(
    exam: ChoiceExam,
    questions: Sequence[Question],
    learner: ConceptLearner,
    context: Context,
    who: str,
) -> Floats:
    counts = np.array([len(question.options) for question in questions])
    used = np.arange(counts.max()) < counts[:, None]
    if exam.request == "imagine" and isinstance(learner, Imaginer):
        vectors = learner.imagine([question.words for question in questions], context)
    elif exam.request == "edit" and isinstance(learner, Editor):
        minus, plus = zip(*(question.words for question in questions), strict=True)
        subjects = _percepts([question.subject for question in questions])
        vectors = learner.edit(subjects, minus, plus, context)
    else:
        return checked(learner.answer(questions, context), used.shape, who, used)

    vectors = checked(vectors, (len(questions), _percepts(questions[0].options).shape[1]), who)
    scores = np.zeros(used.shape, np.float32)
    for row, question, vector in zip(scores, questions, vectors, strict=True):
        row[: len(question.options)] = -((_percepts(question.options) - vector) ** 2).mean(axis=1)
    return scores


def _percepts(things: Sequence[Thing | None]) -> Floats:
    return np.array([thing and thing.percept for thing in things], np.float32)
