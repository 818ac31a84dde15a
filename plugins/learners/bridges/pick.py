"""A bridge for a learner that cannot imagine or edit: it scores the options, and so sees them."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from core import ConceptLearner, Context, Examples, Floats, Question, Word, checked, unknown_name
from plugins.learners.bridges import BridgeSettings, start_base


class Pick(ConceptLearner):
    """The words are the base learner's own, so they are stored and exported as they always are."""

    settings: BridgeSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        base, inner = start_base(self.settings, context, None)
        base.learn(lesson, inner)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        base, inner = start_base(self.settings, context, None)

        def score(percepts: Floats, words: Sequence[str]) -> Floats:
            who = f"The learner {self.settings.base}"
            return checked(base.score(percepts, words, inner), (len(percepts), len(words)), who)

        return picked(questions, score, context)


def picked(
    questions: Sequence[Question],
    score: Callable[[Floats, Sequence[str]], Floats],
    context: Context,
) -> Floats:
    """An option's score is the sum of its scores for the words that the question wants."""
    words = list(context.memory.words)
    families = {word: Word.read(context.memory, word).family for word in words}
    shown = (thing for q in questions for thing in (q.subject, *q.options) if thing)
    things = list(dict.fromkeys(shown))
    scores = score(np.array([thing.percept for thing in things], np.float32), words)
    row = {thing: index for index, thing in enumerate(things)}

    answers = np.zeros((len(questions), max(len(q.options) for q in questions)), np.float32)
    for answer, question in zip(answers, questions, strict=True):
        for word in set(question.words) - families.keys():
            raise unknown_name("word", word, words)
        wanted = list(question.words)
        if question.kind == "edit" and question.subject:
            seen = dict(zip(words, scores[row[question.subject]], strict=True))
            wanted = [question.words[1], *_kept(seen, families, question.words[1])]
        rows, columns = [row[o] for o in question.options], [words.index(w) for w in wanted]
        answer[: len(rows)] = scores[np.ix_(rows, columns)].sum(axis=1)
    return answers


def _kept(
    scores: Mapping[str, float], families: Mapping[str, str | None], edited: str
) -> list[str]:
    """The subject's best word in each family that the edit leaves alone."""
    return [
        max((word for word in families if families[word] == family), key=scores.__getitem__)
        for family in dict.fromkeys(families.values())
        if family not in (None, families[edited])
    ]
