"""The content keys of files that have not changed, so that they are not read again.

A file counts as unchanged while its `file_version` is. Windows does not report the change time,
and a program may put the other time back, so there every file is read.
"""

import os
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

from core import Progress, UnreadableObject
from core.files import cache_folder, file_version
from core.hashing import content_key
from core.types import Object
from showtell_lib.features.database import CacheDatabase

TABLE = "files (path BLOB PRIMARY KEY, key BLOB, stamp INTEGER) WITHOUT ROWID"


class FileIndex:
    def __init__(self, progress: Progress) -> None:
        self.database = CacheDatabase(cache_folder("files", "index.sqlite"), TABLE, progress)

    def known(self, objects: Sequence[Object]) -> list[str | None]:
        """The keys that need no reading."""
        folder = os.getcwd()  # noqa: PTH109
        paths = [_place(one, folder) if isinstance(one, Path) else None for one in objects]
        if sys.platform == "win32" or not (wanted := [path for path in paths if path]):
            return [None] * len(paths)
        query = "SELECT path, CAST(key AS BLOB), stamp FROM files WHERE path IN"
        keys = {row[0]: row[1].hex() for row in self.database.select(query, wanted) if _holds(*row)}
        return list(map(keys.get, paths))

    def keys(self, objects: Sequence[Object]) -> list[str | UnreadableObject]:
        """Every object's key. The files that have to be read are noted for the next time."""
        keys: list[str | UnreadableObject] = []
        rows = []
        for thing, key in zip(objects, self.known(objects), strict=True):
            before = file_version(thing) if isinstance(thing, Path) and not key else None
            try:
                keys.append(key := key or content_key(thing))
            except UnreadableObject as error:
                keys.append(error)
                continue
            if before:
                assert isinstance(thing, Path)
                digest, path = bytes.fromhex(key), _place(thing, os.getcwd())  # noqa: PTH109
                rows.append((path, digest, _stamp(before, digest)))
        if rows:
            insert = "INSERT OR REPLACE INTO files VALUES (?, ?, ?)"
            self.database.using(lambda database: database.executemany(insert, rows))
        return keys

    def prune(self) -> set[str]:
        """Forget the files that are gone or changed, and return the keys of the others."""
        query = "SELECT path, CAST(key AS BLOB), stamp FROM files"
        rows = self.database.using(lambda database: database.execute(query).fetchall())
        held = {row[0]: row[1].hex() for row in rows if _holds(*row)}
        gone = [row[:1] for row in rows if row[0] not in held]
        self.database.using(lambda db: db.executemany("DELETE FROM files WHERE path = ?", gone))
        self.database.using(lambda database: database.execute("VACUUM"))
        return set(held.values())


def _place(path: Path, folder: str) -> bytes:
    name = str(path)
    return (name if name[0] == "/" else f"{folder}/{name}").encode(errors="surrogateescape")


def _holds(path: bytes, digest: bytes | None, stamp: int) -> bool:
    return bool(digest and (version := file_version(path)) and stamp == _stamp(version, digest))


def _stamp(version: tuple[int, ...], digest: bytes) -> int:
    """It covers the digest too, so a damaged row is as good as none."""
    return hash((*version, zlib.crc32(digest)))  # Integers hash alike in every process.
