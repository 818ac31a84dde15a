"""A run's worst mistakes: those in which a wrong answer led the right one by the most."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import attrs

from benchmarks.results import Result
from core import Progress, ShowtellError
from core.images import IMAGE_SUFFIXES
from core.types import Json

MOST_MISTAKES = 8


@attrs.frozen
class Shown:
    """An object or an option: a picture's file, or else a text."""

    text: str
    picture: Path | None = None


@attrs.frozen
class Mistake:
    margin: float
    """In the learner's own scores, so it ranks only the mistakes of one exam."""
    confusion: object
    question: str
    subject: Shown | None
    truth: Shown
    predicted: Shown
    exam: str = ""


def worst_mistakes(result: Result, progress: Progress) -> list[Mistake]:
    """Each confusion once, so that one object's views don't fill the list.

    The exams take turns, because their scores may be on different scales.
    """
    by_exam: dict[str, list[Mistake]] = {}
    try:
        for record in result.predictions():
            if not record["right"]:
                exam = str(record.get("exam", ""))
                by_exam.setdefault(exam, []).append(attrs.evolve(_mistake(record), exam=exam))
    except (ShowtellError, LookupError, TypeError, ValueError):
        progress.warn(f"The predictions of {result.path} are missing or damaged, so are not shown.")
        return []
    ranked = (sorted(own, key=lambda mistake: -mistake.margin) for own in by_exam.values())
    distinct: dict[object, Mistake] = {}
    for turn in itertools.zip_longest(*ranked):
        for mistake in filter(None, turn):
            distinct.setdefault(mistake.confusion, mistake)
    return list(distinct.values())[:MOST_MISTAKES]


def _mistake(record: Json) -> Mistake:
    scores, truth, predicted = record["scores"], record["truth"], record["predicted"]
    subject = None if record.get("object") is None else _shown(record["object"])
    if isinstance(scores, Mapping):
        missed = tuple(word for word in truth if word not in predicted)
        intruded = tuple(word for word in predicted if word not in truth)
        # A lone yes/no word is missed, or given wrongly, with no rival to measure it against.
        leads = (scores[wrong] - scores[right] for wrong in intruded for right in missed)
        margin = max(leads, default=0.0)
        return Mistake(margin, (missed, intruded), "", subject, _words(truth), _words(predicted))
    question, answers = str(record["question"]), (_shown(truth), _shown(predicted))
    confusion = (question, *(answer.text for answer in answers if not answer.picture))
    return Mistake(max(scores) - scores[record["answer"]], confusion, question, subject, *answers)


def _words(words: Sequence[str]) -> Shown:
    return Shown(", ".join(words) or "no word")


def _shown(thing: Any) -> Shown:
    if isinstance(thing, Mapping):
        return Shown("; ".join(f"{column}: {cell}" for column, cell in thing.items()))
    if thing is None:
        return Shown("an image that was not saved")
    if PurePath(thing).suffix.lower() in IMAGE_SUFFIXES:
        # Only the name is shown: a page is passed around, and a path can say who made it.
        return Shown(PurePath(thing).name, Path(thing))
    return Shown(thing)
