"""The Memory contract: named entries in namespaces, with transactions."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, MutableMapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from core.settings import Configurable
from core.types import Arrays, Json


@attrs.frozen(eq=False)
class Entry:
    """A JSON manifest and named arrays."""

    manifest: Json = attrs.field(factory=dict)
    arrays: Arrays = attrs.field(factory=dict)

    def encode(self) -> tuple[str, bytes]:
        """The entry as JSON and safetensors, for a memory to store."""
        from safetensors.numpy import save

        # safetensors writes an array's buffer as it lies, so a transposed one must be copied.
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        return json.dumps(dict(self.manifest), allow_nan=False), save(arrays)

    @classmethod
    def decode(cls, manifest: str, arrays: bytes) -> Self:
        from safetensors.numpy import load

        return cls(json.loads(manifest), load(arrays))


class Memory(Configurable, ABC):
    """Where all that was learned is kept. A plugin writes the abstract methods; others use shelves.

    A memory on disk is at `path`. With `create` off, a missing file is an error.
    """

    def __init__(
        self, settings: Any = None, path: Path | None = None, *, create: bool = True
    ) -> None:
        super().__init__(settings)
        self.path = path
        self.create = create

    @abstractmethod
    def read(self, namespace: str, name: str) -> Entry | None:
        """The entry, or None. Changing what is returned doesn't change the memory."""

    @abstractmethod
    def write(self, namespace: str, name: str, entry: Entry) -> None:
        """Add an entry, or replace one, which keeps its place in the order."""

    @abstractmethod
    def remove(self, namespace: str, name: str) -> None:
        """Remove an entry, if it is there."""

    @abstractmethod
    def names(self, namespace: str) -> list[str]:
        """A namespace's names, in the order that they were first written."""

    @abstractmethod
    def namespaces(self) -> list[str]:
        """The namespaces that hold anything, sorted."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """A block whose writes all happen or, if it raises, none does. Blocks nest."""

    def manifests(self, namespace: str) -> dict[str, Json]:
        """A namespace's entries without their arrays. A memory may have a quicker way to them."""
        return {name: entry.manifest for name, entry in self.shelf(namespace).items()}

    def reading(self) -> AbstractContextManager[None]:
        """A block that sees one state, whatever other processes write."""
        return nullcontext()

    def close(self) -> None:
        """Let go of any file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def shelf(self, namespace: str) -> "Shelf":
        return Shelf(self, namespace)

    @property
    def words(self) -> "Shelf":
        """One entry for each word."""
        return self.shelf("words")

    @property
    def state(self) -> "Shelf":
        """What a learner's words share."""
        return self.shelf("state")

    def nested(self, name: str) -> "Memory":
        """A whole memory inside this one, for a learner inside another."""
        return _Nested(self, f"{name}/")


@attrs.frozen(eq=False)
class Shelf(MutableMapping[str, Entry]):
    """One namespace of a memory, as a dictionary."""

    memory: Memory
    namespace: str

    def __getitem__(self, name: str) -> Entry:
        if (entry := self.memory.read(self.namespace, name)) is None:
            raise KeyError(name)
        return entry

    def __setitem__(self, name: str, entry: Entry) -> None:
        self.memory.write(self.namespace, name, entry)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self.memory.remove(self.namespace, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.memory.names(self.namespace))

    def __len__(self) -> int:
        return len(self.memory.names(self.namespace))

    def clear(self) -> None:
        for name in self:
            self.memory.remove(self.namespace, name)


class _Nested(Memory):
    def __init__(self, outer: Memory, prefix: str) -> None:
        super().__init__(path=outer.path)
        self._outer, self._prefix = outer, prefix

    def read(self, namespace: str, name: str) -> Entry | None:
        return self._outer.read(self._prefix + namespace, name)

    def write(self, namespace: str, name: str, entry: Entry) -> None:
        self._outer.write(self._prefix + namespace, name, entry)

    def remove(self, namespace: str, name: str) -> None:
        self._outer.remove(self._prefix + namespace, name)

    def names(self, namespace: str) -> list[str]:
        return self._outer.names(self._prefix + namespace)

    def namespaces(self) -> list[str]:
        inner = (name for name in self._outer.namespaces() if name.startswith(self._prefix))
        return [name.removeprefix(self._prefix) for name in inner]

    def transaction(self) -> AbstractContextManager[None]:
        return self._outer.transaction()
