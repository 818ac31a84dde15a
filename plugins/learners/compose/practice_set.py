"""The practice objects that `compose` keeps, and what the answers said of each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Context, Entry, Floats, Practice, Question, ShowtellError, Thing
from core.types import Row
from showtell_lib.definitions import Range

_ENTRY = "experience"


@attrs.frozen(eq=False)
class PracticeSet:
    percepts: Floats
    """[objects, dim]"""
    rows: Sequence[Row]
    """Each object's cells, if the objects are a table's rows. Otherwise there are none."""
    verdicts: Sequence[tuple[int, str, bool]]
    """An object, a word, and whether the word describes it."""

    @classmethod
    def recall(cls, context: Context) -> Self | None:
        if (entry := context.memory.state.get(_ENTRY)) is None:
            return None
        verdicts = [(index, word, fits) for index, word, fits in entry.manifest["verdicts"]]
        return cls(entry.arrays["percepts"], entry.manifest["rows"], verdicts)

    @classmethod
    def extend(cls, practice: Practice, context: Context) -> None:
        """Keep the lesson's objects, beside those of earlier lessons."""
        earlier = cls.recall(context) or cls(np.empty((0, 0), np.float32), [], [])
        percepts, rows = list(earlier.percepts), list(earlier.rows)
        verdicts = list(earlier.verdicts)
        places = {percept.tobytes(): index for index, percept in enumerate(percepts)}
        for index in np.flatnonzero(~practice.validation).tolist():
            question = practice.questions[index]
            for thing, fits in _verdicts(question, int(practice.answers[index])):
                if thing.percept is None:
                    continue
                place = places.setdefault(thing.percept.tobytes(), len(percepts))
                if place == len(percepts):
                    percepts.append(thing.percept)
                    rows += [] if thing.row is None else [dict(thing.row)]
                verdicts.append((place, question.words[0], fits))
        if rows and (len(rows) != len(percepts) or any(r.keys() != rows[0].keys() for r in rows)):
            raise ShowtellError("compose needs every practice object to have the same columns.")
        if percepts:
            manifest = {"rows": rows, "verdicts": list(dict.fromkeys(verdicts))}
            context.memory.state[_ENTRY] = Entry(manifest, {"percepts": np.stack(percepts)})

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        names = self.rows[0] if self.rows else ()
        return {name: np.array([row[name] for row in self.rows]) for name in names}

    @cached_property
    def domains(self) -> dict[str, Sequence[str] | Range]:
        """The values of each attribute, as far as the rows show them."""
        return {name: _domain(column) for name, column in self.columns.items()}


def _domain(column: NDArray[Any]) -> Sequence[str] | Range:
    values = np.unique(column).tolist()
    if column.dtype.kind == "U":
        return list(values)
    whole = column.dtype.kind in "iu"
    # A count whose few values have all been seen is bounded. A measurement may go further.
    bounded = whole and 10 * len(values) <= len(column) and values[-1] - values[0] < len(values)
    return Range(values[0], values[-1], whole) if bounded else Range(whole=whole)


def _verdicts(question: Question, answer: int) -> list[tuple[Thing, bool]]:
    if question.kind == "classify" and question.subject is not None:
        return [(question.subject, question.options[answer].text == "yes")]
    if question.kind == "attribute":
        return [(option, index == answer) for index, option in enumerate(question.options)]
    return []
