"""The content keys of files that have not changed, so that they are not read again.

A file counts as unchanged while its `file_version` is. Windows does not report the change time,
and a program may put the other time back, so there every file is read.
"""

import os
import sqlite3
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

from core import Progress, UnreadableObject
from core.files import cache_folder, file_digest, file_version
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
        for thing, known in zip(objects, self.known(objects), strict=True):
            before = file_version(thing) if isinstance(thing, Path) and not known else None
            try:
                keys.append(key := known or content_key(thing))
            except UnreadableObject as error:
                keys.append(error)
                continue
            if isinstance(thing, Path) and not known:
                digest, path = bytes.fromhex(key), _place(thing, os.getcwd())  # noqa: PTH109
                rows.append((path, digest, _stamp(before, digest) if before else 0))
        if rows:
            self.database.using(lambda database: _note(database, rows))
        return keys

    def stale(self) -> tuple[list[bytes], set[str]]:
        """The paths that are gone or changed, and the keys that no file has any longer."""
        query = "SELECT path, CAST(key AS BLOB), stamp FROM files"
        rows = self.database.using(lambda database: database.execute(query).fetchall())
        held = {row[0]: row[1] for row in rows if _has_content(*row)}
        unheld = {row[1] for row in rows if row[1]} - set(held.values())
        return [row[0] for row in rows if row[0] not in held], {key.hex() for key in unheld}

    def forget(self, paths: Sequence[bytes]) -> None:
        rows = [(path,) for path in paths]
        self.database.using(lambda db: db.executemany("DELETE FROM files WHERE path = ?", rows))
        self.database.using(lambda database: database.execute("VACUUM"))


def _note(database: sqlite3.Connection, rows: Sequence[tuple[bytes, bytes, int]]) -> None:
    # A changed file's former key stays, as its own path, until its features have been pruned.
    former = "INSERT OR IGNORE INTO files SELECT key, key, 0 FROM files WHERE path = ? AND key != ?"
    database.executemany(former, [row[:2] for row in rows])
    database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)


def _place(path: Path, folder: str) -> bytes:
    return os.fsencode(os.path.join(folder, path))  # noqa: PTH118


def _has_content(path: bytes, digest: bytes | None, stamp: int) -> bool:
    """A file that was only touched still has it."""
    if _holds(path, digest, stamp):
        return True
    try:
        file = Path(os.fsdecode(path))
        return file.is_file() and bytes.fromhex(file_digest(file)) == digest
    except (OSError, ValueError):
        return False


def _holds(path: bytes, digest: bytes | None, stamp: int) -> bool:
    return bool(digest and (version := file_version(path)) and stamp == _stamp(version, digest))


def _stamp(version: tuple[int, ...], digest: bytes) -> int:
    """It covers the digest too, so a damaged row is as good as none."""
    return hash((*version, zlib.crc32(digest)))  # Integers hash alike in every process.
