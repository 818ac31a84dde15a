"""Answering Licon's questions, each with its reason.

`classify` offers "yes" and "no". `relation` asks whether its first word is "always", "sometimes"
or "never" its second. `attribute` offers cells of a row, given its subject's cells, or objects.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from core import Floats, Question, ShowtellError, Thing
from core.types import Row
from plugins.learners.compose.grounding import Grounding
from plugins.support.definitions import Knowledge
from showtell_lib.definitions import And, Compare, Is, atoms_in, entails, satisfiable, truth

RARELY = 0.05
"""The share of practice objects that a learner may get wrong, for "always" or "never" to stand."""
NEAR = 0.05
"""How far a number may be from another, as a share of its range, to stand in for it."""


@attrs.frozen
class Verdict:
    scores: Sequence[float]
    reason: str


@attrs.frozen(eq=False)
class Answerer:
    questions: Sequence[Question]
    knowledge: Knowledge
    grounding: Grounding | None
    by_logic: bool
    """Whether definitions settle all that they can, or the base learner's scores answer."""

    def verdicts(self) -> list[Verdict]:
        return [self._verdict(question) for question in self.questions]

    def _verdict(self, question: Question) -> Verdict:
        meanings = self.knowledge.lexicon.definitions
        for word in question.words:
            if word not in meanings:
                why = self.knowledge.unread.get(word, f"{word!r} was never defined.")
                return Verdict([0] * len(question.options), f"{why} This is a guess.")
        texts = {option.text for option in question.options}
        if question.kind == "classify" and question.subject and texts <= {"yes", "no"}:
            verdict = self._classify(question, question.subject)
        elif question.kind == "relation" and texts <= {"always", "sometimes", "never"}:
            verdict = self._relate(question)
        elif question.kind == "attribute":
            verdict = self._choose(question)
        else:
            raise ShowtellError(
                f"compose cannot answer the {question.kind} question {question.text!r:.80}. It "
                "takes Licon's classification, attribute and relationship questions."
            )
        readings = "; ".join(f"{word} = {meanings[word]}" for word in question.words)
        return Verdict(verdict.scores, f"{readings}. {verdict.reason}")

    def _classify(self, question: Question, subject: Thing) -> Verdict:
        word = Is(question.words[0])
        parts = list(atoms_in(self.knowledge.lexicon.definitions[word.word]))
        if self.by_logic and subject.row is not None:
            chance = float(self._holds(word, subject.row))
            found = [f"{p} {'holds' if self._holds(p, subject.row) else 'fails'}" for p in parts]
        else:
            chance = self._chance(word, subject)
            parts = [] if word.word in self._grounded.bases else parts
            found = [f"P({part}) = {self._chance(part, subject):.2f}" for part in (*parts, word)]
        scores = [chance if option.text == "yes" else 1 - chance for option in question.options]
        return Verdict(scores, f"Here {', '.join(found)}, so {_best(question, scores)}.")

    def _relate(self, question: Question) -> Verdict:
        first, second = map(Is, question.words)
        both, lexicon = And((first, second)), self.knowledge.lexicon
        if self.by_logic:
            always, never = entails(first, second, lexicon), not satisfiable(both, lexicon)
            reason = "By the definitions,"
        else:
            total = self._on_practice(first).sum()
            share = self._on_practice(both).sum() / total if total else 0.5
            always, never = share >= 1 - RARELY, share <= RARELY
            reason = f"{share:.0%} of the practice objects that seem {first} seem {second}, so"
        right = "always" if always else "never" if never else "sometimes"
        scores = [float(option.text == right) for option in question.options]
        return Verdict(scores, f"{reason} a {first} is {right} a {second}.")

    def _choose(self, question: Question) -> Verdict:
        word = Is(question.words[0])
        given = (question.subject and question.subject.row) or {}
        scores, found = [], []
        for number, option in enumerate(question.options, 1):
            cells = {**given, **(option.row or {})}
            if option.row is None:
                scores.append(self._chance(word, option))
                found.append(f"P({word}) = {scores[-1]:.2f} for option {number}")
            elif self.by_logic:
                fixed = And((word, *(Compare(name, "==", v) for name, v in cells.items())))
                scores.append(float(satisfiable(fixed, self.knowledge.lexicon)))
                found.append(f"{option.text} is {'possible' if scores[-1] else 'impossible'}")
            else:
                scores.append(float(np.average(self._on_practice(word), weights=self._like(cells))))
                found.append(f"{scores[-1]:.0%} of practice objects like {option.text} seem {word}")
        return Verdict(scores, f"Here {', and '.join(found)}.")

    def _holds(self, part: Is | Compare, row: Row) -> bool:
        cells = {name: np.array(value) for name, value in row.items()}
        return bool(truth(part, self.knowledge.lexicon, {}, cells))

    def _like(self, cells: Row) -> Floats:
        """A weight for each practice row, by how near it is to `cells`."""
        distance = np.zeros(len(self._grounded.practice_set.percepts), np.float32)
        for name, column in self._grounded.practice_set.columns.items():
            if isinstance(value := cells.get(name), str):
                distance += column != value
            elif value is not None:
                distance += np.abs(column - value) / (np.ptp(column) or 1)
        weights: Floats = np.exp((distance.min() - distance) / NEAR)
        return weights

    def _chance(self, part: Is | Compare, thing: Thing) -> float:
        if thing.percept is None:
            raise ShowtellError("compose was asked about an object with neither cells nor percept.")
        if part not in self._known_chances:
            self._known_chances[part] = self._grounded.chance(part, self._asked_chances)
        return float(self._known_chances[part][self._places[thing]])

    def _on_practice(self, expression: Is | And) -> Floats:
        return self._grounded.chance(expression, self._practice_chances)

    @property
    def _grounded(self) -> Grounding:
        return grounded(self.grounding)

    @cached_property
    def _known_chances(self) -> dict[Is | Compare, Floats]:
        return {}

    @cached_property
    def _places(self) -> dict[Thing, int]:
        things = (thing for q in self.questions for thing in (q.subject, *q.options))
        perceived = dict.fromkeys(t for t in things if t is not None and t.percept is not None)
        return {thing: index for index, thing in enumerate(perceived)}

    @cached_property
    def _asked_chances(self) -> Mapping[str, Floats]:
        return self._grounded.chances(np.array([thing.percept for thing in self._places]))

    @cached_property
    def _practice_chances(self) -> Mapping[str, Floats]:
        return self._grounded.chances(self._grounded.practice_set.percepts)


def grounded(grounding: Grounding | None) -> Grounding:
    if grounding is None:
        raise ShowtellError(
            "compose has had no practice on objects, so it cannot recognise any. Give it a "
            "Practice lesson first."
        )
    return grounding


def _best(question: Question, scores: Sequence[float]) -> str:
    return question.options[int(np.argmax(scores))].text
