"""A memory that lasts as long as the process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from core import Entry, Memory


class RamMemory(Memory):
    """Entries are held encoded, so that it accepts and returns exactly what a file would."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._shelves: dict[str, dict[str, tuple[str, bytes]]] = {}

    def read(self, namespace: str, name: str) -> Entry | None:
        encoded = self._shelves.get(namespace, {}).get(name)
        return None if encoded is None else Entry.decode(*encoded)

    def write(self, namespace: str, name: str, entry: Entry) -> None:
        self._shelves.setdefault(namespace, {})[name] = entry.encode()

    def remove(self, namespace: str, name: str) -> None:
        self._shelves.get(namespace, {}).pop(name, None)

    def names(self, namespace: str) -> list[str]:
        return list(self._shelves.get(namespace, {}))

    def namespaces(self) -> list[str]:
        return sorted(namespace for namespace, shelf in self._shelves.items() if shelf)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        before = {namespace: dict(shelf) for namespace, shelf in self._shelves.items()}
        try:
            yield
        except BaseException:
            self._shelves = before
            raise
