"""The words file: one SQLite database, with a table of entries.

An entry's checksum covers its namespace, name and content, so a changed one is noticed. Each
namespace has a checksum of its names, so a lost one is noticed too. Format 1 had only a checksum of
the content. It is read as it is, and the first write upgrades it, in that write's transaction.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from more_itertools import sliced

from core import Entry, Memory, ShowtellError, UsageError
from core.files import database_failure, is_damage, writing
from core.types import Json
from plugins.memories.journal import commit_cookie, discard_foreign_journal

APPLICATION_ID = int.from_bytes(b"shtl")
FORMAT = 2
SECONDS_TO_WAIT_FOR_A_WRITER = 60

ENTRIES = """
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
NAMESPACES = "CREATE TABLE namespaces (namespace TEXT PRIMARY KEY, checksum INTEGER NOT NULL)"
ADD_TO_NAMESPACE = """
INSERT INTO namespaces VALUES (?, ?)
ON CONFLICT (namespace) DO UPDATE SET checksum = checksum + excluded.checksum
"""
ONE_ENTRY = "WHERE namespace = ? AND name = ?"
CONTENTS = "SELECT name, checksum, CAST(manifest AS BLOB), CAST(arrays AS BLOB) FROM entries"
READ_AT_ONCE = 500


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
            # The file is then touched only by a commit, so readers wait for nothing else, and
            # the journal always holds the file's header.
            self._run("PRAGMA cache_spill = OFF")
            if self._is_blank():
                self._lay_out()
            self._check_format()
        except BaseException:
            self.close()
            raise

    def read(self, namespace: str, name: str) -> Entry | None:
        with self.reading():
            content = self._content(namespace, name)
        return content and Entry.decode(content[0].decode(), content[1])

    def write(self, namespace: str, name: str, entry: Entry) -> None:
        manifest, arrays = entry.encode()
        with self.transaction():
            self._upgrade()
            known = self._run(f"SELECT 1 FROM entries {ONE_ENTRY}", (namespace, name))
            checksum = _checksum(manifest.encode(), arrays, _of_names(namespace, [name]))
            self._run(
                f"UPDATE entries SET checksum = ?, manifest = ?, arrays = ? {ONE_ENTRY}"
                if known
                else "INSERT INTO entries (checksum, manifest, arrays, namespace, name) "
                "VALUES (?, ?, ?, ?, ?)",
                (checksum, manifest, arrays, namespace, name),
            )
            if not known:
                self._run(ADD_TO_NAMESPACE, (namespace, _of_names(namespace, [name])))

    def remove(self, namespace: str, name: str) -> None:
        with self.transaction():
            if self._run(f"SELECT 1 FROM entries {ONE_ENTRY}", (namespace, name)):
                self._upgrade()
                self._run(f"DELETE FROM entries {ONE_ENTRY}", (namespace, name))
                self._run(ADD_TO_NAMESPACE, (namespace, -_of_names(namespace, [name])))
                self._run("DELETE FROM namespaces WHERE checksum = 0")

    def names(self, namespace: str) -> list[str]:
        query = "SELECT name FROM entries WHERE namespace = ? ORDER BY position"
        with self.reading():
            names = [name for (name,) in self._run(query, (namespace,))]
            if self._format() > 1:
                query = "SELECT checksum FROM namespaces WHERE namespace = ?"
                stored = self._run(query, (namespace,)) or [(0,)]
                if stored != [(_of_names(namespace, names),)]:
                    raise self._damaged(f"the names in {namespace!r} fail their checksum")
        return names

    def manifests(self, namespace: str) -> dict[str, Json]:
        found: dict[str, Json] = {}
        with self.reading():
            for names in sliced(self.names(namespace), READ_AT_ONCE):
                query = f"{CONTENTS} WHERE namespace = ? AND name IN ({','.join('?' * len(names))})"
                if len(rows := self._run(query, (namespace, *names))) != len(names):
                    raise self._damaged(f"one of its {namespace} is lost")
                found |= {row[0]: json.loads(self._verified(namespace, *row)[0]) for row in rows}
        return found

    def namespaces(self) -> list[str]:
        with self.reading():
            found = set(self._run("SELECT DISTINCT namespace FROM entries"))
            if self._format() > 1 and found != set(self._run("SELECT namespace FROM namespaces")):
                raise self._damaged("a namespace is lost")
        return sorted(name for (name,) in found)

    def transaction(self) -> AbstractContextManager[None]:
        if self._database.in_transaction:
            return self._block("SAVEPOINT block", "RELEASE block", "ROLLBACK TO block")
        return self._writing()

    def reading(self) -> AbstractContextManager[None]:
        if self._database.in_transaction:
            return super().reading()
        return self._block("BEGIN", "COMMIT", "ROLLBACK")

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # IMMEDIATE takes the write lock first, so what the block reads stays true until it ends.
        with self._block("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"):
            before = self._changes()
            yield
            if self._changes() != before and (cookie := commit_cookie(self.path)) is not None:
                self._run(f"PRAGMA schema_version = {cookie}")

    def _changes(self) -> tuple[int, int]:
        return self._database.total_changes, self._format()

    @contextmanager
    def _block(self, begin: str, commit: str, rollback: str) -> Iterator[None]:
        try:
            self._run(begin)
            yield
            self._run(commit)
        except BaseException:
            if self._database.in_transaction:  # A full disk ends the transaction by itself.
                with suppress(ShowtellError):  # Ctrl-C may come when the savepoint is not there.
                    self._run(rollback)
                    if self._database.in_transaction:
                        self._run(commit)
            raise

    def _content(self, namespace: str, name: str) -> tuple[bytes, bytes] | None:
        for _, *row in self._run(f"{CONTENTS} {ONE_ENTRY}", (namespace, name)):
            return self._verified(namespace, name, *row)
        return None

    def _verified(
        self, namespace: str, name: str, checksum: int, manifest: bytes, arrays: bytes
    ) -> tuple[bytes, bytes]:
        if None not in (manifest, arrays) and (
            checksum == _checksum(manifest, arrays, _of_names(namespace, [name]))
            or (self._format() == 1 and checksum == _checksum(manifest, arrays, 0))
        ):
            return manifest, arrays
        raise self._damaged(f"the entry {name!r} fails its checksum")

    def _upgrade(self) -> None:
        if self._format() == FORMAT:
            return
        self._run(NAMESPACES)
        for namespace, name in self._run("SELECT namespace, name FROM entries"):
            content, of_name = self._content(namespace, name), _of_names(namespace, [name])
            assert content
            values = (_checksum(*content, of_name), namespace, name)
            self._run(f"UPDATE entries SET checksum = ? {ONE_ENTRY}", values)
            self._run(ADD_TO_NAMESPACE, (namespace, of_name))
        self._run(f"PRAGMA user_version = {FORMAT}")

    def _connect(self) -> sqlite3.Connection:
        if self.path.is_dir():
            raise ShowtellError(f"{self.path} is a folder. Name a words file.")
        if not self.path.exists():
            if not self.create:
                raise ShowtellError(f"There is no words file at {self.path}. Check the path.")
            with writing(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
        elif self.path.stat().st_size == 1:
            # SQLite would take it for an empty database, and write over it. Only SQLite opens the
            # file, as closing it any other way would drop the locks of this process's threads.
            raise self._foreign()
        with writing(self.path):
            discard_foreign_journal(self.path)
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
                self._run(ENTRIES)
                self._run(NAMESPACES)
                self._run(f"PRAGMA application_id = {APPLICATION_ID}")
                self._run(f"PRAGMA user_version = {FORMAT}")

    def _check_format(self) -> None:
        if self._pragma("application_id") != APPLICATION_ID:
            raise self._foreign()
        if (found := self._format()) < 1:
            raise self._damaged("it states no format")
        # In format 1, only the index can tell that a name has changed.
        if found == 1 and self._run("PRAGMA integrity_check(1)") != [("ok",)]:
            raise self._damaged("it fails SQLite's integrity check")
        if found > FORMAT:
            raise ShowtellError(
                f"{self.path} is a words file of format {found}, and this showtell reads up to "
                f"format {FORMAT}. Upgrade showtell. The file was not changed."
            )

    def _format(self) -> int:
        return self._pragma("user_version")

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
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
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


def _checksum(manifest: bytes, arrays: bytes, of_name: int) -> int:
    return zlib.crc32(arrays, zlib.crc32(manifest, of_name))


def _of_names(namespace: str, names: Iterable[object]) -> int:
    """A sum, so that a name can be added or taken away. No name counts as 0."""
    return sum(zlib.crc32(f"{namespace}\0{name}".encode()) or 1 for name in names)
