"""Each method's words for a question, and how the model's log probabilities score its options."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import attrs
import numpy as np

from core import Floats, Question, ShowtellError
from plugins.learners.licon.reader.language_model import Continuation, Prompt
from plugins.learners.licon.text_inputs import Problem, to_problem
from plugins.support.negation import without_negation

VERDICT_REPLIES = ("yes", "maybe", "no")
"""In the order of the verdicts."""
EXAMPLE = "For example:"
NO_DEFINITION = "Consider this."


@attrs.frozen(eq=False)
class Reading:
    """What a model is asked about one question."""

    weights: Floats
    """[options, log probabilities], over those of the prompts or of the continuations."""
    prompts: Sequence[Prompt] = ()
    continuations: Sequence[Continuation] = ()


def reading(question: Question, sentences: Mapping[str, str], method: str) -> Reading:
    problem = _problem(question, sentences)
    if any(case.pictures for case in problem.cases):
        raise ShowtellError("reader reads text, and these questions show things that have none.")
    if len(problem.cases) == 1:  # Its options are themselves verdicts, such as yes and no.
        return _verdicts(problem, "Reply")
    if method == "choice":
        return _choice(question, problem.cases[0].definition)
    text, sign = without_negation(question.text) if question.kind == "prose" else (question.text, 1)
    if method == "likelihood":
        found = _likelihood(question, problem.cases[0].definition, sentences)
    else:
        positive = _problem(attrs.evolve(question, text=text), sentences)
        found = _verdicts(positive, "Is that answer right? Reply")
    return attrs.evolve(found, weights=sign * found.weights)


def _verdicts(problem: Problem, ask: str) -> Reading:
    """Each option is put alone, and scores log p(yes) − log p(no)."""
    prompts = []
    for case in problem.cases:
        choices = "yes, maybe or no" if len(case.words) > 1 else "yes or no"
        text = f"{case.definition}\n\n{case.text}\n\n{ask} {choices}."
        prompts.append(Prompt(text, VERDICT_REPLIES))
    return Reading(problem.weights, prompts)


def _likelihood(question: Question, definition: str, sentences: Mapping[str, str]) -> Reading:
    """log p(option | definition) − log p(option), so that a common phrase has no advantage."""
    lead = _asked(question)
    if question.kind == "prose" and question.subject is None:
        definition, lead = sentences[question.words[0]].strip() or definition, EXAMPLE
    continuations = [
        Continuation(f"{before} {lead}", f" {option.text}")
        for before in (definition, NO_DEFINITION)
        for option in question.options
    ]
    each = np.eye(len(question.options), dtype=np.float32)
    return Reading(np.hstack([each, -each]), continuations=continuations)


def _choice(question: Question, definition: str) -> Reading:
    """The options are listed together, and each scores the log probability of its letter."""
    letters = tuple(ascii_uppercase[: len(question.options)])
    if len(letters) < len(question.options):
        raise ShowtellError(
            f"The method choice has letters for {len(letters)} options, and a question has "
            f"{len(question.options)}. Set learner.method=verdict."
        )
    listed = "\n".join(f"{k}. {own.text}" for k, own in zip(letters, question.options, strict=True))
    ask = "Reply with only the letter of the right answer."
    text = f"{definition}\n\n{_asked(question)}\n{listed}\n\n{ask}"
    return Reading(np.eye(len(letters), dtype=np.float32), [Prompt(text, letters)])


def _asked(question: Question) -> str:
    subject = question.subject.text if question.subject else ""
    return f"{subject}. {question.text}" if subject else question.text


def _problem(question: Question, sentences: Mapping[str, str]) -> Problem:
    problem = to_problem(question, sentences)
    if question.kind == "prose":
        return problem
    cases = [
        attrs.evolve(c, definition=_with_parts(c.definition, sentences)) for c in problem.cases
    ]
    return Problem(cases, problem.weights)


def _with_parts(definition: str, sentences: Mapping[str, str]) -> str:
    """The definition after those of the words that it rests on, which no training has taught."""
    texts = [definition]
    for text in texts:
        for word in re.findall(r"\w+", text):
            if (sentence := sentences.get(word)) and not any(sentence in own for own in texts):
                texts.append(sentence)
    return " ".join(reversed(texts))
