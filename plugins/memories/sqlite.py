"""The words file: one SQLite database, with one table of entries."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from core import Entry, Memory, ShowtellError, UsageError
from core.files import database_failure, is_damage, writing

APPLICATION_ID = int.from_bytes(b"shtl")
FORMAT = 1
SECONDS_TO_WAIT_FOR_A_WRITER = 60

SCHEMA = """
CREATE TABLE entries (
    position INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    manifest TEXT NOT NULL,
    arrays BLOB NOT NULL,
    UNIQUE (namespace, name)
)
"""
UPSERT = """
INSERT INTO entries (namespace, name, checksum, manifest, arrays) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (namespace, name) DO UPDATE
SET checksum = excluded.checksum, manifest = excluded.manifest, arrays = excluded.arrays
"""


class SqliteMemory(Memory):
    """A file that is not ours, or is from a newer release, is refused and left untouched."""

    path: Path

    def __init__(
        self, settings: Any = None, path: Path | None = None, *, create: bool = True
    ) -> None:
        if path is None:
            raise UsageError("The sqlite memory needs a file. Name one with --memory.")
        super().__init__(settings, Path(path), create=create)
        self._database = self._connect()
        try:
            if self._is_blank():
                self._lay_out()
            self._check_format()
        except BaseException:
            self.close()
            raise

    def read(self, namespace: str, name: str) -> Entry | None:
        query = (
            "SELECT checksum, CAST(manifest AS BLOB), CAST(arrays AS BLOB) FROM entries "
            "WHERE namespace = ? AND name = ?"
        )
        for checksum, manifest, arrays in self._run(query, (namespace, name)):
            if None in (manifest, arrays) or checksum != _checksum(manifest, arrays):
                raise self._damaged(f"the entry {name!r} fails its checksum")
            return Entry.decode(manifest.decode(), arrays)
        return None

    def write(self, namespace: str, name: str, entry: Entry) -> None:
        manifest, arrays = entry.encode()
        self._run(UPSERT, (namespace, name, _checksum(manifest.encode(), arrays), manifest, arrays))

    def remove(self, namespace: str, name: str) -> None:
        self._run("DELETE FROM entries WHERE namespace = ? AND name = ?", (namespace, name))

    def names(self, namespace: str) -> list[str]:
        query = "SELECT name FROM entries WHERE namespace = ? ORDER BY position"
        return [name for (name,) in self._run(query, (namespace,))]

    def namespaces(self) -> list[str]:
        return sorted(name for (name,) in self._run("SELECT DISTINCT namespace FROM entries"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        inner = self._database.in_transaction
        # IMMEDIATE takes the write lock first, so what the block reads stays true until it ends.
        self._run("SAVEPOINT block" if inner else "BEGIN IMMEDIATE")
        try:
            yield
            self._run("RELEASE block" if inner else "COMMIT")
        except BaseException:
            if self._database.in_transaction:  # A full disk ends the transaction by itself.
                for statement in ("ROLLBACK TO block", "RELEASE block") if inner else ("ROLLBACK",):
                    self._run(statement)
            raise

    def close(self) -> None:
        self._database.close()

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_dir():
            raise ShowtellError(f"{self.path} is a folder. Name a words file.")
        if not self.path.exists():
            if not self.create:
                raise ShowtellError(f"There is no words file at {self.path}. Check the path.")
            with writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
        elif self.path.stat().st_size:
            # SQLite would take a one-byte file for an empty database, and write over it.
            with self.path.open("rb") as file:
                if file.read(16) != b"SQLite format 3\0":
                    raise self._foreign()
        try:
            return sqlite3.connect(
                self.path.absolute(), timeout=SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None
            )
        except sqlite3.Error as error:
            raise database_failure(self.path, error) from error

    def _is_blank(self) -> bool:
        unmarked = self._pragma("application_id") == self._pragma("user_version") == 0
        return unmarked and not self._run("SELECT 1 FROM sqlite_master LIMIT 1")

    def _lay_out(self) -> None:
        if not self.create:
            raise ShowtellError(f"{self.path} is empty: no words have been saved in it.")
        with self.transaction():
            if self._is_blank():  # Another process may have got the lock first.
                self._run(SCHEMA)
                self._run(f"PRAGMA application_id = {APPLICATION_ID}")
                self._run(f"PRAGMA user_version = {FORMAT}")

    def _check_format(self) -> None:
        if self._pragma("application_id") != APPLICATION_ID:
            raise self._foreign()
        if (found := self._pragma("user_version")) > FORMAT:
            raise ShowtellError(
                f"{self.path} is a words file of format {found}, and this showtell reads up to "
                f"format {FORMAT}. Upgrade showtell. The file was not changed."
            )

    def _pragma(self, name: str) -> int:
        return int(self._run(f"PRAGMA {name}")[0][0])

    def _run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.ProgrammingError:
            raise
        except UnicodeEncodeError as error:
            raise UsageError(f"{error.object!a} is not valid text, so it is no name.") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if is_damage(error):
                raise self._damaged(str(error)) from error
            raise database_failure(self.path, error) from error

    def _foreign(self) -> ShowtellError:
        return ShowtellError(
            f"{self.path} is not a words file, and was not changed. Name another file."
        )

    def _damaged(self, cause: str) -> ShowtellError:
        return ShowtellError(
            f"The words file {self.path} is damaged ({cause}). Restore it from a copy, or teach "
            "its words again in a new file."
        )


def _checksum(manifest: bytes, arrays: bytes) -> int:
    return zlib.crc32(arrays, zlib.crc32(manifest))
