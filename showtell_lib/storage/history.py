"""Making a command one transaction that can be undone."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from core import Entry, Memory, ShowtellError

T = TypeVar("T")

HISTORY = "history"
STEPS_KEPT = 20
_REVISION = "revision"


class Journal(Memory):
    """A memory that notes what it overwrites, and skips writes that would change nothing."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(path=memory.path)
        self._memory = memory
        self.before: dict[tuple[str, str], Entry | None] = {}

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


@contextmanager
def step(memory: Memory, description: str) -> Iterator[Journal]:
    """One transaction. If it changes anything, `undo` can reverse it."""
    with memory.transaction():
        yield (journal := Journal(memory))
        if not journal.before:
            return
        before = []
        arrays: dict[str, Any] = {}
        for index, ((namespace, name), old) in enumerate(journal.before.items()):
            before.append([namespace, name, old and old.manifest, old and list(old.arrays)])
            arrays |= {f"{index}/{key}": a for key, a in old.arrays.items()} if old else {}
        manifest = {"description": description, "before": before}
        memory.write(HISTORY, str(_advance(memory)), Entry(manifest, arrays))
        for name in _steps(memory)[:-STEPS_KEPT]:
            memory.remove(HISTORY, name)


def undo(memory: Memory) -> str:
    """Reverse the last step, and return its description."""
    with memory.transaction():
        if not (steps := _steps(memory)):
            raise ShowtellError(f"There is nothing to undo in {memory.path}.")
        last = memory.shelf(HISTORY).pop(steps[-1])
        for index, (namespace, name, manifest, keys) in enumerate(last.manifest["before"]):
            if manifest is None:
                memory.remove(namespace, name)
            else:
                arrays = {key: last.arrays[f"{index}/{key}"] for key in keys}
                memory.write(namespace, name, Entry(manifest, arrays))
        _advance(memory)
    return str(last.manifest["description"])


def revision(memory: Memory) -> int:
    """A number that grows with every change, an undo included."""
    entry = memory.read(HISTORY, _REVISION)
    return int(entry.manifest["number"]) if entry else 0


def consistently(memory: Memory, read: Callable[[Memory], T]) -> T:
    """What `read` finds in one state of the file. It takes no lock, and reads again if it must."""
    while True:
        before = revision(memory)
        try:
            found = read(memory)
        except (ShowtellError, KeyError):
            if revision(memory) == before:
                raise
        else:
            if revision(memory) == before:
                return found


def _advance(memory: Memory) -> int:
    memory.write(HISTORY, _REVISION, Entry({"number": (number := revision(memory) + 1)}))
    return number


def _steps(memory: Memory) -> list[str]:
    return sorted((name for name in memory.names(HISTORY) if name != _REVISION), key=int)
