"""Features on disk, keyed by an object's content and by the perceiver's space and engine."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from more_itertools import chunked

from core.errors import UnreadableObject
from core.files import cache_folder
from core.hashing import content_key
from core.images import DECODING_VERSION
from core.perceiver import Perceiver, space_identity
from core.types import Floats, Object
from core.validation import checked
from showtell_lib.features.database import CacheDatabase
from showtell_lib.features.file_index import FileIndex

T = TypeVar("T")
Perceived: TypeAlias = Floats | UnreadableObject
TABLE = "features (key TEXT PRIMARY KEY, vector, checksum)"


class Cached(NamedTuple):
    """One object's content key and features."""

    key: str
    features: Floats


class FeatureCache:
    """A perceiver that remembers. It is called only for objects that it has never seen.

    Each batch is saved as it is finished, so an interrupted run resumes. Each row carries a
    checksum, and whatever is found damaged is perceived again.
    """

    def __init__(self, perceiver: Perceiver, name: str) -> None:
        self.perceiver = perceiver
        self.name = name

    @cached_property
    def path(self) -> Path:
        facts = [space_identity(self.perceiver.space), self.perceiver.engine, DECODING_VERSION]
        identity = json.dumps(facts, sort_keys=True)
        digest = hashlib.sha256(f"{self.name} {identity}".encode()).hexdigest()[:24]
        return cache_folder("features", f"{digest}.sqlite")

    @cached_property
    def _database(self) -> CacheDatabase:
        return CacheDatabase(self.path, TABLE, self.perceiver.progress)

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex(self.perceiver.progress)

    def perceive(self, objects: Sequence[Object], keys: Sequence[str] | None = None) -> Floats:
        """float32[objects, dim], with a progress bar. `keys` saves reading the files twice."""
        keys = [_raised(key) for key in self._keys(objects)] if keys is None else keys
        known = self.load(keys)
        missing = {key: thing for key, thing in zip(keys, objects, strict=True) if key not in known}
        if missing:
            with self.perceiver.progress.bar("Perceiving", len(missing), "objects") as advance:
                for fresh in self._fill(missing):
                    known |= {key: _raised(row) for key, row in fresh.items()}
                    advance(len(fresh))
        return np.stack([known[key] for key in keys]) if keys else np.empty((0, 0), np.float32)

    def recall(self, objects: Sequence[Object]) -> list[Cached | None]:
        """The key and features of each unchanged file that has them. No file is read."""
        keys = self._index.known(objects)
        known = self.load([key for key in keys if key])
        return [Cached(key, known[key]) if key in known else None for key in keys]

    def stream(self, objects: Iterable[Object]) -> Iterator[Cached | UnreadableObject]:
        """One outcome for each object, in order. An unreadable one keeps its place."""
        for batch in chunked(objects, self.perceiver.batch_size):
            keys = self._keys(batch)
            readable = {
                k: thing for k, thing in zip(keys, batch, strict=True) if isinstance(k, str)
            }
            known: dict[str, Perceived] = {**self.load(list(readable))}
            for fresh in self._fill({k: thing for k, thing in readable.items() if k not in known}):
                known |= fresh
            for key in keys:
                row = known[key] if isinstance(key, str) else key
                yield row if isinstance(row, UnreadableObject) else Cached(str(key), row)

    def load(self, keys: Sequence[str]) -> dict[str, Floats]:
        """The features already saved for any of `keys`."""
        query = "SELECT key, CAST(vector AS BLOB), checksum FROM features WHERE key IN"
        return {
            key: np.frombuffer(vector, "<f4")
            for key, vector, checksum in (self._database.select(query, keys) if keys else ())
            if vector and checksum == zlib.crc32(vector, zlib.crc32(key.encode()))
        }

    def save(self, features: Mapping[str, Floats]) -> None:
        vectors = {key: row.astype("<f4").tobytes() for key, row in features.items()}
        rows = [(key, data, zlib.crc32(key.encode() + data)) for key, data in vectors.items()]
        insert = "INSERT OR REPLACE INTO features VALUES (?, ?, ?)"
        self._database.using(lambda database: database.executemany(insert, rows))

    def _keys(self, objects: Sequence[Object]) -> list[str | UnreadableObject]:
        return self._index.keys(objects)

    def _fill(self, objects: Mapping[str, Object]) -> Iterator[dict[str, Perceived]]:
        """Features by key, a batch at a time, each already saved."""
        for keys in chunked(objects, self.perceiver.batch_size):
            batch = [objects[key] for key in keys]
            yield self._saved(keys, perceive_each(self.perceiver, self.name, batch))

    def _saved(self, keys: Sequence[str], rows: Sequence[Perceived]) -> dict[str, Perceived]:
        fresh = dict(zip(keys, rows, strict=True))
        self.save({k: row for k, row in fresh.items() if not isinstance(row, UnreadableObject)})
        return fresh


class NoCache(FeatureCache):
    """Perceives as the cache does, and keeps nothing. Uploads would make a cache grow for ever."""

    def recall(self, objects: Sequence[Object]) -> list[Cached | None]:
        return [None] * len(objects)

    def load(self, keys: Sequence[str]) -> dict[str, Floats]:
        return {}

    def save(self, features: Mapping[str, Floats]) -> None:
        pass

    def _keys(self, objects: Sequence[Object]) -> list[str | UnreadableObject]:
        return [_attempt(content_key, thing) for thing in objects]


def perceive_each(perceiver: Perceiver, name: str, batch: Sequence[Object]) -> list[Perceived]:
    """If the batch holds an unreadable object, each is tried alone."""
    if not isinstance(given := _attempt(perceiver.perceive, batch), UnreadableObject):
        return list(checked(given, (len(batch), None), f"The perceiver {name}"))
    return [given] if len(batch) == 1 else [perceive_each(perceiver, name, [o])[0] for o in batch]


def _raised(value: T | UnreadableObject) -> T:
    if isinstance(value, UnreadableObject):
        raise value
    return value


def _attempt(action: Callable[..., T], argument: object) -> T | UnreadableObject:
    try:
        return action(argument)
    except UnreadableObject as error:
        return error
