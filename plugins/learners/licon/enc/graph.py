"""The concept graph: which concept rests on which (section 5.3 and appendix B.5)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import attrs

from core import Context, Question
from core.types import Json
from showtell_lib.definitions import (
    And,
    Compare,
    Expression,
    Is,
    Lexicon,
    Or,
    from_json,
    parse_definition,
    words_in,
)

Condition: TypeAlias = tuple[str, str, str]
"""An attribute, an operator and a value."""


@attrs.frozen
class Node:
    parents: Sequence[str] = ()
    """The concepts of which this one is a kind."""
    cue: str = ""
    """What its box starts from: the conditions that it adds, or in prose its name."""
    mentions: Sequence[str] = ()
    """The other concepts that its definition names."""
    clauses: Sequence[Sequence[Condition]] = ()
    """The conditions that it adds. Each clause must hold, and does if any of its own does."""


@attrs.frozen(eq=False)
class ConceptGraph:
    nodes: Mapping[str, Node]
    prose: bool

    @classmethod
    def recall(cls, context: Context, questions: Iterable[Question], prose: bool) -> "ConceptGraph":
        """Every known word. In prose, only the questions tell a novel concept's topic."""
        notes = {word: context.recall(word).notes for word in context.memory.words}
        if not prose:
            return cls({word: _recalled(own) for word, own in notes.items()}, prose)
        topics = {word: own.get("topics", ()) for word, own in notes.items()}
        topics |= {question.words[0]: question.words[1:] for question in questions}
        roots = {topic: Node(cue=topic) for own in topics.values() for topic in own}
        return cls(roots | {word: Node(own, word) for word, own in topics.items()}, prose)

    @classmethod
    def parse(cls, sentences: Mapping[str, str]) -> "ConceptGraph":
        """Sound definitions that rest only on each other."""
        names = Lexicon(words=list(sentences), attributes=None)
        parsed = (parse_definition(sentence, names) for sentence in sentences.values())
        return cls({own.word: _node(own.expression) for own in parsed}, prose=False)

    def rule(self, word: str) -> list[Sequence[Condition]]:
        """The clauses of the word and of all its ancestors."""
        line = [word]
        for own in line:  # It grows as it is read.
            line += [parent for parent in self.nodes[own].parents if parent not in line]
        return [clause for own in line for clause in self.nodes[own].clauses]

    def conditions(self, words: Iterable[str]) -> list[Condition]:
        return [own for word in dict.fromkeys(words) for c in self.rule(word) for own in c]

    @cached_property
    def place(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.nodes)}

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """From each parent to its child."""
        place = self.place
        return [(place[p], place[word]) for word, node in self.nodes.items() for p in node.parents]


def _recalled(notes: Json) -> Node:
    return _node(from_json(notes["meaning"])) if "meaning" in notes else Node()


def _node(meaning: Expression) -> Node:
    parts = meaning.parts if isinstance(meaning, And) else (meaning,)
    rest = [part for part in parts if not isinstance(part, Is)]
    parents = [part.word for part in parts if isinstance(part, Is)]
    cue = And(tuple(rest)) if len(rest) > 1 else rest[0] if rest else ""
    clauses = [[*map(_condition, p.parts if isinstance(p, Or) else (p,))] for p in rest]
    return Node(parents, str(cue), words_in(meaning), clauses)


def _condition(part: Expression) -> Condition:
    if isinstance(part, Compare):
        return part.attribute, part.operator, str(part.value)
    return str(part), "", ""
