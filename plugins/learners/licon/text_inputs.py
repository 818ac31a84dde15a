"""Questions as text (section 5.2), in the one form that all of these learners judge.

A *case* gets three verdicts: it holds, it may hold, it fails. A question whose options are such
verdicts ("yes" and "no", say) is one case. Any other has a case for each option.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
import numpy as np

from core import Floats, Question, Thing, unknown_name

HOLDS, MAY_HOLD, FAILS = range(VERDICTS := 3)
VERDICT_OF = {"yes": HOLDS, "always": HOLDS, "sometimes": MAY_HOLD, "no": FAILS, "never": FAILS}


@attrs.frozen(eq=False, kw_only=True)
class Case:
    words: Sequence[str]
    """The concept, and for a relation the other concept."""
    definition: str
    text: str
    pictures: Sequence[Floats]
    """The percepts of the things that have no text."""
    percept: Floats | None
    """The percept of the thing that is judged, with text or without."""
    cells: Sequence[tuple[str, str]] = ()
    """The attributes and values of the things that are table rows."""
    without_rows: str = ""
    """The text, less those things."""


@attrs.frozen(eq=False)
class Problem:
    """A question's cases, and how their verdicts make its options' scores."""

    cases: Sequence[Case]
    weights: Floats
    """[options, cases × verdicts]"""


def concepts_of(question: Question) -> Sequence[str]:
    """The words after a prose question's first are its topics."""
    return question.words[:1] if question.kind == "prose" else question.words


def names_in(text: str, names: Collection[str]) -> Iterator[tuple[str, int, int]]:
    """Each name that the text mentions, in any case, with its start and end. The longest wins."""
    lowered = text.lower()
    ordered = sorted((n for n in names if n.lower() in lowered), key=lambda n: (-len(n), n))
    groups = "|".join(f"({re.escape(name)})" for name in ordered) or "(?!)"
    for found in re.finditer(f"(?<![a-zA-Z0-9])(?i:{groups})(?![a-zA-Z0-9])", text):
        yield ordered[(found.lastindex or 1) - 1], *found.span()


def with_ancestors(sentences: Mapping[str, str]) -> dict[str, str]:
    """Each word's sentence, followed by those of the words that it rests on."""
    named = {w: [name for name, *_ in names_in(own, sentences)] for w, own in sentences.items()}
    told = {}
    for word in sentences:
        line = [word]
        for own in line:  # It grows as it is read.
            line += [name for name in dict.fromkeys(named[own]) if name not in line]
        told[word] = " ".join(sentences[own] for own in line)
    return told


def to_problem(question: Question, sentences: Mapping[str, str]) -> Problem:
    words = concepts_of(question)
    for word in words:
        if word not in sentences:
            raise unknown_name("word", word, sentences)
    definition = " ".join(_with_name(word, sentences[word]) for word in words)

    def case(option: Thing | None) -> Case:
        things = [thing for thing in (question.subject, option) if thing]
        perceived = [(t.percept, t.text) for t in things if t.percept is not None]
        return Case(
            words=words,
            definition=definition,
            text=_asked(question.subject, question.text, option),
            pictures=[percept for percept, text in perceived if not text],
            percept=perceived[-1][0] if perceived else None,
            cells=[(name, str(value)) for t in things for name, value in (t.row or {}).items()],
            without_rows=_asked(_unless_row(question.subject), question.text, _unless_row(option)),
        )

    verdicts = np.eye(VERDICTS, dtype=np.float32)
    named = [VERDICT_OF.get(option.text.strip().lower()) for option in question.options]
    if None not in named and len(set(named)) == len(named):
        return Problem([case(None)], verdicts[np.array(named)])
    weights = np.kron(np.eye(len(named)), verdicts[HOLDS] - verdicts[FAILS])
    return Problem([case(option) for option in question.options], weights.astype(np.float32))


def _asked(subject: Thing | None, text: str, option: Thing | None) -> str:
    before, after = (thing.text if thing else "" for thing in (subject, option))
    return " ".join(filter(None, (before and f"{before}.", text, after)))


def _unless_row(thing: Thing | None) -> Thing | None:
    return None if thing and thing.row else thing


def _with_name(word: str, sentence: str) -> str:
    """The sentence, under its word if it doesn't name it. A withheld one leaves the word alone."""
    if word.lower() in sentence.lower():
        return sentence
    return f"{word}: {sentence}" if sentence.strip() else word


def cases_of(problems: Sequence[Problem]) -> list[Case]:
    return [case for problem in problems for case in problem.cases]


def option_scores(problems: Sequence[Problem], verdicts: Floats) -> Floats:
    """[problems, most options], from the verdicts [cases, VERDICTS] on all of their cases."""
    most = max((len(problem.weights) for problem in problems), default=0)
    scores = np.full((len(problems), most), np.finfo(np.float32).min, np.float32)
    start = 0
    for row, problem in zip(scores, problems, strict=True):
        own = verdicts[start : (start := start + len(problem.cases))]
        row[: len(problem.weights)] = problem.weights @ own.ravel()
    return scores
