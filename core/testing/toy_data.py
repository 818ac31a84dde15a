"""Data for checking learners: toys with a colour and a shape, taught by examples or definitions.

A percept is the sum of a direction for each of the toy's words, and a little noise of its own.
"""

import itertools
import zlib
from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np

from core import (
    Definitions,
    Examples,
    Floats,
    Lesson,
    Perceiver,
    Practice,
    Question,
    Thing,
    label_table,
)
from core.questions import QuestionKind
from core.types import LessonKind, Modality, Space

DIM = 24
FAMILIES = {"color": ("red", "green", "blue"), "shape": ("cube", "cone", "ring")}
WORDS = tuple(word for family in FAMILIES.values() for word in family)
KINDS = tuple(itertools.product(*FAMILIES.values()))
LIGHTS = 4

KNOWN = {
    "dax": {"color": "red"},
    "wug": {"color": "green"},
    "fep": {"shape": "cube"},
    "toma": {"shape": "cone"},
    "blick": {"color": "red", "shape": "cube"},
}
NOVEL = {"zorp": {"color": "green", "shape": "cone"}, "kiki": {"color": "red", "shape": "cone"}}
CONCEPTS = {**KNOWN, **NOVEL}
PARENTS = {"blick": "dax", "zorp": "wug", "kiki": "dax"}


class ToyPerceiver(Perceiver):
    """It sees a toy's description, so that objects and texts share a space."""

    @property
    def space(self) -> Space:
        return {"model": "conformance"}

    def perceive(self, objects: Sequence[Any]) -> Floats:
        return self.embed_text(objects)

    def embed_text(self, texts: Sequence[str]) -> Floats:
        return np.array([_percept(text) for text in texts])


def _percept(text: str) -> Floats:
    named = sum(_direction(word) for word in WORDS if word in text)
    return np.asarray(named + 0.2 * _direction(text), np.float32)


def _direction(text: str) -> Any:
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=DIM)


def percepts(lights: Sequence[int]) -> Floats:
    """[kinds × lights, DIM]. The lessons use the lights from 0 to LIGHTS − 1."""
    return np.array([_percept(f"{' '.join(kind)} {n}") for kind in KINDS for n in lights])


def examples(families: Collection[str] = tuple(FAMILIES)) -> Examples:
    words = [word for family in families for word in FAMILIES[family]]
    return Examples(
        words=words,
        labels=label_table(words, (kind for kind in KINDS for _ in range(LIGHTS))),
        families={family: FAMILIES[family] for family in families},
        setting=np.tile(np.arange(LIGHTS), len(KINDS)),
        percepts=percepts(range(LIGHTS)),
    )


@attrs.frozen
class Curriculum:
    """The lessons and questions that suit one learner."""

    takes: Collection[LessonKind]
    modality: Modality

    @property
    def words(self) -> tuple[str, ...]:
        if "examples" in self.takes:
            return WORDS
        return tuple(CONCEPTS if "definitions" in self.takes else KNOWN)

    def lessons(self) -> list[Lesson]:
        if "examples" in self.takes:
            return [examples()]
        lessons: dict[LessonKind, Lesson] = {
            "definitions": _definitions(KNOWN),
            "practice": self._practice(),
        }
        later = [_definitions(NOVEL)] if "definitions" in self.takes else []
        return [*(lesson for kind, lesson in lessons.items() if kind in self.takes), *later]

    def questions(self) -> list[Question]:
        """On toys never taught, and with unequal numbers of options."""
        toys = [self._toy(kind, LIGHTS) for kind in KINDS]
        if "examples" in self.takes:
            return [
                Question(
                    kind="depict",
                    words=kind,
                    text=" ".join(kind),
                    options=[toys[(row + step) % len(toys)] for step in range(2 + row % 3)],
                )
                for row, kind in enumerate(KINDS)
            ]
        asked = [self._classify(word, toy) for word, toy in zip(itertools.cycle(self.words), toys)]
        if self.modality == "text":
            return [*asked, attrs.evolve(asked[0], options=toys[:4], subject=None)]
        relation = Question(
            kind="relation",
            words=("blick", "dax"),
            text="Is a blick a dax?",
            options=[Thing(text=text) for text in ("always", "sometimes", "never")],
        )
        return [*asked, relation]

    def _practice(self) -> Practice:
        cases = list(itertools.product(KNOWN, KINDS, range(LIGHTS)))
        return Practice(
            questions=[self._classify(word, self._toy(kind, light)) for word, kind, light in cases],
            answers=np.array([int(not {*KNOWN[w].values()} <= {*kind}) for w, kind, _ in cases]),
            validation=np.array([light == 0 for _, _, light in cases]),
        )

    def _classify(self, word: str, toy: Thing) -> Question:
        kind: QuestionKind = "classify"
        text, options = f"Is this toy a {word}?", [Thing(text="yes"), Thing(text="no")]
        if self.modality == "text":
            kind, text = "prose", f"{toy.text}. {text}"
            options = [attrs.evolve(option, percept=_percept(option.text)) for option in options]
        return Question(kind=kind, words=(word,), text=text, options=options, subject=toy)

    def _toy(self, kind: Sequence[str], light: int) -> Thing:
        text = f"{' '.join(kind)} {light}"
        return Thing(
            text="" if self.modality == "image" else text,
            row=dict(zip(FAMILIES, kind, strict=True)) if self.modality == "table" else None,
            percept=_percept(text),
        )


def _definitions(words: Collection[str]) -> Definitions:
    def sentence(word: str) -> str:
        *_, (attribute, value) = CONCEPTS[word].items()
        if word in PARENTS:
            return f"{word} is the {PARENTS[word]} with {attribute} equal to {value}."
        return f"If {attribute} is equal to {value}, then {word}."

    return Definitions({word: sentence(word) for word in words})
