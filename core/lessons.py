"""What a task teaches with.

A task fills in objects. Before a learner sees a lesson, `perceived` swaps them for percepts, so
that no file name reaches it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from core.questions import Question, objects_in, perceive_questions
from core.types import Flags, Floats, Ints, Object

YES, NO, UNLABELLED = 1, 0, -1

Perceive: TypeAlias = Callable[[Sequence[Object]], Floats]


def _label_table(values: Any) -> NDArray[np.int8]:
    return np.asarray(values, dtype=np.int8)


def label_table(words: Sequence[str], described: Iterable[Iterable[str]]) -> NDArray[np.int8]:
    """The table for fully labelled objects: yes for each object's own words, no for the rest."""
    rows = [[word in own for word in words] for own in map(set, described)]
    return _label_table(rows).reshape(len(rows), len(words))


@attrs.frozen
class WordText:
    """What a text tower may be told of a word."""

    name: str
    kind: str = ""
    """What the word is a kind of, such as "flower"."""
    description: str = ""
    told: bool = False
    """Whether it was named before it was shown. Its examples may then be only its mistakes."""
    rare: bool = False
    """Whether it has only an example or two beside well-known words, and so may be a slip."""


@attrs.frozen(eq=False, kw_only=True)
class Examples:
    """Objects, and which words describe them."""

    words: Sequence[str]
    labels: NDArray[np.int8] = attrs.field(converter=_label_table)
    """[objects, words] of YES, NO or UNLABELLED."""
    families: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    """Named groups of words that exclude each other, such as the colours."""
    setting: Ints | None = None
    """[objects] opaque ids, equal where the circumstances (light, view) are equal."""
    texts: Mapping[str, WordText] = attrs.field(factory=dict)
    """A word with a text needs no example, if the learner reads texts."""
    normal: str | None = None
    """The word for the ordinary state, which needs no counter-example. The others are defects, a
    row is a patch, and `setting` says of which photo. Outside a defect's mask, it is unlabelled."""
    objects: Sequence[Object] = ()
    percepts: Floats = attrs.field(factory=lambda: np.empty((0, 0), np.float32))
    unlabelled: Floats = attrs.field(factory=lambda: np.empty((0, 0), np.float32))
    """More percepts, of the kind that will be asked about. A learner may ignore them."""

    def __attrs_post_init__(self) -> None:
        shape = (len(self.objects) or len(self.percepts), len(self.words))
        if self.labels.shape != shape:
            raise ValueError(f"labels must be [objects, words] = {shape}, not {self.labels.shape}")
        if not np.isin(self.labels, (YES, NO, UNLABELLED)).all():
            raise ValueError("each label must be YES (1), NO (0) or UNLABELLED (-1)")
        if len(set(self.words)) != len(self.words):
            raise ValueError("a lesson names each word once")
        if self.setting is not None and len(self.setting) != len(self.labels):
            raise ValueError("setting must hold one id for each object")
        members = [word for family in self.families.values() for word in family]
        if len(set(members)) != len(members) or not set(members) <= set(self.words):
            raise ValueError("families hold the lesson's words, each in one family at most")
        if not set(self.texts) <= set(self.words):
            raise ValueError("texts are for the lesson's words")

    def __len__(self) -> int:
        return len(self.labels)

    def family_of(self, word: str) -> str | None:
        return next((name for name, words in self.families.items() if word in words), None)

    def text_of(self, word: str) -> WordText:
        return self.texts.get(word, WordText(word))

    def siblings(self, word: str) -> list[str]:
        """The other words of its family."""
        family = self.family_of(word)
        return [other for other in self.families[family] if other != word] if family else []

    def columns(self, words: Sequence[str]) -> NDArray[np.int8]:
        """[objects, words] the labels for `words`."""
        return self.labels[:, [self.words.index(word) for word in words]]

    def positives(self, word: str) -> Ints:
        """The rows that `word` describes."""
        return np.flatnonzero(self.labels[:, self.words.index(word)] == YES)

    def negatives(self, word: str) -> Ints:
        """The rows that `word` is known not to describe."""
        return np.flatnonzero(self.labels[:, self.words.index(word)] == NO)

    def teachable(self) -> list[str]:
        """The words with both an example and a counter-example. A learner leaves the rest alone."""
        both = (self.labels == YES).any(axis=0) & (self.labels == NO).any(axis=0)
        return [word for word, shown in zip(self.words, both, strict=True) if shown]

    def perceived(self, perceive: Perceive) -> Self:
        if not self.objects:
            return self
        return attrs.evolve(self, objects=(), percepts=perceive(self.objects))


@attrs.frozen(eq=False)
class Definitions:
    """Words, each with the sentence that defines it."""

    sentences: Mapping[str, str]

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def objects(self) -> Sequence[Object]:
        return ()

    def perceived(self, perceive: Perceive) -> Self:
        return self


@attrs.frozen(eq=False, kw_only=True)
class Practice:
    """Questions with their answers."""

    questions: Sequence[Question]
    answers: Ints
    """[questions] the index of each right option."""
    validation: Flags = attrs.field()
    """[questions] true for those kept to choose checkpoints by, and not to train on."""

    @validation.default
    def _none_kept(self) -> Flags:
        return np.zeros(len(self.questions), bool)

    def __attrs_post_init__(self) -> None:
        if not len(self.questions) == len(self.answers) == len(self.validation):
            raise ValueError("practice needs one answer and one validation mark for each question")

    def __len__(self) -> int:
        return len(self.questions)

    @property
    def objects(self) -> Sequence[Object]:
        return objects_in(self.questions)

    def perceived(self, perceive: Perceive) -> Self:
        return attrs.evolve(self, questions=perceive_questions(self.questions, perceive))


Lesson: TypeAlias = Examples | Definitions | Practice
