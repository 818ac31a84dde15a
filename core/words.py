"""A learned word, as a memory keeps it."""

from typing import Self

import attrs

from core.errors import ShowtellError, unknown_name
from core.memory import Entry, Memory
from core.settings import Choice
from core.types import Arrays, Json, Space


@attrs.frozen(eq=False, kw_only=True)
class Word:
    """What a learner keeps for one word, stamped with who learned it and in which space."""

    learner: Choice
    perceiver: Choice
    space: Space
    family: str | None = None
    arrays: Arrays = attrs.field(factory=dict)
    notes: Json = attrs.field(factory=dict)
    """Whatever else the learner keeps, such as a definition."""

    def to_entry(self) -> Entry:
        manifest = attrs.asdict(self, filter=lambda field, _value: field.name != "arrays")
        return Entry(manifest, self.arrays)

    @classmethod
    def read(cls, memory: Memory, word: str) -> Self:
        """The stored word. A word that isn't there is an error that offers the nearest."""
        if (entry := memory.words.get(word)) is None:
            raise unknown_name("word", word, memory.words)
        try:
            return cls(
                learner=Choice(**entry.manifest["learner"]),
                perceiver=Choice(**entry.manifest["perceiver"]),
                space=entry.manifest["space"],
                family=entry.manifest["family"],
                notes=entry.manifest["notes"],
                arrays=entry.arrays,
            )
        except (KeyError, TypeError) as error:
            raise ShowtellError(
                f"The word {word!r} in {memory.path or 'memory'} is damaged. Teach it again."
            ) from error
