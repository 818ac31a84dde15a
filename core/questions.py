"""Multiple-choice questions. A question never carries its answer."""

from collections.abc import Callable, Sequence
from typing import Literal

import attrs

from core.types import Floats, Object, Row

QuestionKind = Literal["classify", "attribute", "relation", "depict", "edit", "prose"]


@attrs.frozen(eq=False, kw_only=True)
class Thing:
    """A question's subject, or one of its options."""

    text: str = ""
    row: Row | None = None
    source: Object | None = None
    """What the perceiver is shown. A learner gets `percept` in its place."""
    percept: Floats | None = None


@attrs.frozen(eq=False, kw_only=True)
class Question:
    """One question about `words`.

    `depict` asks which option the words describe. `edit` asks which option is the subject, with
    its first word exchanged for its second.
    """

    kind: QuestionKind
    words: Sequence[str]
    text: str
    options: Sequence[Thing]
    subject: Thing | None = None


def _things_to_perceive(questions: Sequence[Question]) -> dict[Thing, Object]:
    return {
        thing: thing.source
        for question in questions
        for thing in (question.subject, *question.options)
        if thing is not None and thing.source is not None
    }


def objects_in(questions: Sequence[Question]) -> list[Object]:
    """What must be perceived before `questions` can be asked."""
    return list(_things_to_perceive(questions).values())


def perceive_questions(
    questions: Sequence[Question], perceive: Callable[[Sequence[Object]], Floats]
) -> tuple[Question, ...]:
    """The questions as a learner gets them: with percepts, and without the objects behind them."""
    things = _things_to_perceive(questions)
    percepts = perceive(list(things.values())) if things else ()
    seen = {
        thing: attrs.evolve(thing, source=None, percept=percept)
        for thing, percept in zip(things, percepts, strict=True)
    }
    return tuple(
        attrs.evolve(
            question,
            subject=question.subject and seen.get(question.subject, question.subject),
            options=tuple(seen.get(option, option) for option in question.options),
        )
        for question in questions
    )
