"""The concept graph: which concept rests on which (section 5.3 and appendix B.5)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import attrs

from core import Context, Question
from core.types import Json
from showtell_lib.definitions import And, Is, from_json, words_in


@attrs.frozen
class Node:
    parents: Sequence[str] = ()
    """The concepts of which this one is a kind."""
    cue: str = ""
    """What its box starts from: the conditions that it adds, or in prose its name."""
    mentions: Sequence[str] = ()
    """The other concepts that its definition names."""


@attrs.frozen(eq=False)
class ConceptGraph:
    nodes: Mapping[str, Node]
    prose: bool

    @classmethod
    def recall(cls, context: Context, questions: Iterable[Question], prose: bool) -> "ConceptGraph":
        """Every known word. In prose, only the questions tell a novel concept's topic."""
        notes = {word: context.recall(word).notes for word in context.memory.words}
        if not prose:
            return cls({word: _parsed(own) for word, own in notes.items()}, prose)
        topics = {word: own.get("topics", ()) for word, own in notes.items()}
        topics |= {question.words[0]: question.words[1:] for question in questions}
        roots = {topic: Node(cue=topic) for own in topics.values() for topic in own}
        return cls(roots | {word: Node(own, word) for word, own in topics.items()}, prose)

    @cached_property
    def place(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.nodes)}

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """From each parent to its child."""
        place = self.place
        return [(place[p], place[word]) for word, node in self.nodes.items() for p in node.parents]


def _parsed(notes: Json) -> Node:
    if "meaning" not in notes:
        return Node()
    meaning = from_json(notes["meaning"])
    parts = meaning.parts if isinstance(meaning, And) else (meaning,)
    rest = [part for part in parts if not isinstance(part, Is)]
    parents = [part.word for part in parts if isinstance(part, Is)]
    cue = And(tuple(rest)) if len(rest) > 1 else rest[0] if rest else ""
    return Node(parents, str(cue), words_in(meaning))
