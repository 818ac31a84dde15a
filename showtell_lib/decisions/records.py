"""What a taught words file keeps beside its learners' words. This layout is format 1.

    shelf        name         holds
    vocabulary   "settings"   the format, the perceiver and its space
    photos       a SHA-256    a taught photo's name and features
    families     a family     its words, calibration, gate and cross-validated quality
    definitions  a word       its sentence, and the expression that was read from it

`showtell` adds `labels`, from which families are fitted, and `history`, for undo.
"""

from collections.abc import Mapping
from typing import Any, Self

import attrs

from core.errors import ShowtellError
from core.memory import Entry, Memory
from core.settings import Choice
from core.types import Floats, Json, Space
from showtell_lib.decisions.calibration import Calibration
from showtell_lib.decisions.gate import Gate
from showtell_lib.definitions import Expression, from_json, to_json

FORMAT = 1
VOCABULARY, PHOTOS, FAMILIES, DEFINITIONS = "vocabulary", "photos", "families", "definitions"


@attrs.frozen
class Settings:
    perceiver: Choice
    space: Space
    dim: int

    @classmethod
    def read(cls, memory: Memory) -> Self | None:
        """None if nothing was ever taught in `memory`."""
        if (entry := memory.read(VOCABULARY, "settings")) is None:
            return None
        if (found := entry.manifest["format"]) > FORMAT:
            raise ShowtellError(
                f"{memory.path} holds a vocabulary of format {found}, and this showtell reads up "
                f"to format {FORMAT}. Upgrade showtell. The file was not changed."
            )
        stored = entry.manifest
        return cls(Choice(**stored["perceiver"]), stored["space"], stored["dim"])

    def write(self, memory: Memory) -> None:
        memory.write(VOCABULARY, "settings", Entry({"format": FORMAT, **attrs.asdict(self)}))


@attrs.frozen(eq=False, kw_only=True)
class Family:
    """Words that exclude each other, ready to use. A yes/no word is a family of one."""

    name: str
    order: int
    words: tuple[str, ...]
    calibration: Calibration
    gate: Gate
    quality: Json = attrs.field(factory=dict)

    def to_entry(self) -> Entry:
        manifest = {
            "order": self.order,
            "words": self.words,
            "gate": attrs.asdict(self.gate),
            "quality": self.quality,
        }
        return Entry(manifest, attrs.asdict(self.calibration, recurse=False))

    @classmethod
    def from_entry(cls, name: str, entry: Entry) -> Self:
        return cls(
            name=name,
            order=entry.manifest["order"],
            words=tuple(entry.manifest["words"]),
            calibration=Calibration(**entry.arrays),
            gate=Gate(**entry.manifest["gate"]),
            quality=entry.manifest["quality"],
        )


@attrs.frozen(kw_only=True)
class Defined:
    """A defined word. Its expression is kept, so that it never depends on a later grammar."""

    order: int
    sentence: str
    expression: Expression

    def to_entry(self) -> Entry:
        expression = to_json(self.expression)
        return Entry({"order": self.order, "sentence": self.sentence, "expression": expression})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        order, sentence = entry.manifest["order"], entry.manifest["sentence"]
        return cls(
            order=order, sentence=sentence, expression=from_json(entry.manifest["expression"])
        )


def read_families(memory: Memory) -> dict[str, Family]:
    found = {name: Family.from_entry(name, entry) for name, entry in memory.shelf(FAMILIES).items()}
    return in_order(found)


def read_definitions(memory: Memory) -> dict[str, Defined]:
    return in_order({word: Defined.from_entry(e) for word, e in memory.shelf(DEFINITIONS).items()})


def in_order(records: Mapping[str, Any]) -> dict[str, Any]:
    """A memory's own order would change when `undo` puts an entry back."""
    return dict(sorted(records.items(), key=lambda item: item[1].order))


def read_features(memory: Memory, key: str) -> Floats:
    if (entry := memory.read(PHOTOS, key)) is None:
        raise ShowtellError(
            f"The words file {memory.path} is damaged (a taught photo is missing). Restore it "
            "from a copy, or teach its words again in a new file."
        )
    return entry.arrays["features"]
