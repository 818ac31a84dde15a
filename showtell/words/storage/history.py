"""Undo and redo. A step keeps only what it changed: of an entry, the altered text and arrays.

namespace        name            holds
history          "steps"         the revision, and the steps that can be undone and redone
history/NUMBER   an entry's key  how to get that entry back from what it is now
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from difflib import SequenceMatcher
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from core import Entry, Memory, ShowtellError
from showtell.words.storage.records import read_all

HISTORY = "history"
STEPS_KEPT = 20

Key: TypeAlias = tuple[str, str]
"""A namespace and a name."""
Direction: TypeAlias = Literal["undo", "redo"]


@attrs.define
class Steps:
    """Each step is its revision's number and its description, the next to be taken last."""

    revision: int = 0
    """It grows with every change, an undo included."""
    undo: list[tuple[int, str]] = attrs.field(factory=list)
    redo: list[tuple[int, str]] = attrs.field(factory=list)

    @classmethod
    def read(cls, memory: Memory) -> "Steps":
        entry = read_all(memory, HISTORY).get("steps")
        return cls(**entry.manifest) if entry else cls()

    def write(self, memory: Memory) -> None:
        memory.write(HISTORY, "steps", Entry(attrs.asdict(self)))


class Journal(Memory):
    """A memory that notes what it overwrites, and skips writes that would change nothing."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(path=memory.path)
        self._memory = memory
        self.before: dict[Key, Entry | None] = {}

    def read(self, namespace: str, name: str) -> Entry | None:
        return self._memory.read(namespace, name)

    def write(self, namespace: str, name: str, entry: Entry) -> None:
        old = self.read(namespace, name)
        if old is None or old.encode() != entry.encode():
            self.before.setdefault((namespace, name), old)
            self._memory.write(namespace, name, entry)

    def remove(self, namespace: str, name: str) -> None:
        if (old := self.read(namespace, name)) is not None:
            self.before.setdefault((namespace, name), old)
            self._memory.remove(namespace, name)

    def names(self, namespace: str) -> list[str]:
        return self._memory.names(namespace)

    def namespaces(self) -> list[str]:
        return self._memory.namespaces()

    def transaction(self) -> AbstractContextManager[None]:
        return self._memory.transaction()


def is_history(namespace: str) -> bool:
    return namespace.partition("/")[0] == HISTORY


@contextmanager
def step(memory: Memory, description: str) -> Iterator[Journal]:
    """One transaction. If it changes anything, it can be undone, and nothing can be redone."""
    with memory.transaction():
        yield (journal := Journal(memory))
        if journal.before:
            steps = Steps.read(memory)
            _push(journal, memory, steps, "undo", description)
            for number, _ in (*steps.undo[:-STEPS_KEPT], *steps.redo):
                memory.shelf(f"{HISTORY}/{number}").clear()
            Steps(steps.revision, steps.undo[-STEPS_KEPT:]).write(memory)


def travel(memory: Memory, direction: Direction) -> str:
    """Undo or redo one step, and return its description."""
    with memory.transaction():
        steps, journal = Steps.read(memory), Journal(memory)
        if not (stack := steps.undo if direction == "undo" else steps.redo):
            raise ShowtellError(f"There is nothing to {direction} in {memory.path}.")
        number, description = stack.pop()
        for key, patch in read_all(memory, f"{HISTORY}/{number}").items():
            namespace, name = json.loads(key)
            if not patch.manifest:
                journal.remove(namespace, name)
            else:
                journal.write(namespace, name, _patched(memory.read(namespace, name), patch))
            memory.remove(f"{HISTORY}/{number}", key)
        _push(journal, memory, steps, "redo" if direction == "undo" else "undo", description)
        steps.write(memory)
    return description


def write_step(
    memory: Memory, number: int, changes: Mapping[Key, tuple[Entry | None, Entry | None]]
) -> None:
    """`changes` has each entry as it was before the step, and after it."""
    for key, (before, after) in changes.items():
        patch = Entry() if before is None else _patch(after or Entry(), before)
        memory.write(f"{HISTORY}/{number}", json.dumps(key), patch)


def _push(
    journal: Journal, memory: Memory, steps: Steps, direction: Direction, description: str
) -> None:
    steps.revision += 1
    getattr(steps, direction).append((steps.revision, description))
    changes = {key: (old, memory.read(*key)) for key, old in journal.before.items()}
    write_step(memory, steps.revision, changes)


def _patch(start: Entry, end: Entry) -> Entry:
    have, want = _pieces(start), _pieces(end)
    edits = [
        [first, last, want[new_first:new_last]]
        for kind, first, last, new_first, new_last in SequenceMatcher(
            None, have, want
        ).get_opcodes()
        if kind != "equal"
    ]
    kept = [name for name, array in end.arrays.items() if _same(start.arrays.get(name), array)]
    arrays = {name: array for name, array in end.arrays.items() if name not in kept}
    return Entry({"start": _checksum(start), "edits": edits, "kept": sorted(kept)}, arrays)


def _patched(start: Entry | None, patch: Entry) -> Entry:
    if _checksum(start := start or Entry()) != patch.manifest["start"]:
        raise ShowtellError(
            "Another program has changed this words file since that step, so the step cannot be "
            "taken. The file was not changed."
        )
    pieces = _pieces(start)
    for first, last, replacement in reversed(patch.manifest["edits"]):
        pieces[first:last] = replacement
    kept = {name: start.arrays[name] for name in patch.manifest["kept"]}
    return Entry(json.loads(", ".join(pieces)), {**kept, **patch.arrays})


def _pieces(entry: Entry) -> list[str]:
    return json.dumps(dict(entry.manifest)).split(", ")


def _checksum(entry: Entry) -> int:
    return zlib.crc32(json.dumps([dict(entry.manifest), sorted(entry.arrays)]).encode())


def _same(one: Any, other: Any) -> bool:
    return one is not None and one.dtype == other.dtype and np.array_equal(one, other)
