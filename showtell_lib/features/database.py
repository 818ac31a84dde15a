"""An SQLite file in the cache, which is started afresh if it is found damaged."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import attrs
from more_itertools import sliced

from core import Progress, ShowtellError
from core.files import database_failure, is_damage, writing

T = TypeVar("T")
MOST_PARAMETERS = 999


@attrs.frozen
class CacheDatabase:
    path: Path
    table: str
    """Its one table, as CREATE TABLE takes it."""
    progress: Progress

    def select(self, query: str, keys: Sequence[object]) -> list[Any]:
        """The rows of a query that ends in `IN`."""
        return self.using(
            lambda database: [
                row
                for some in sliced(keys, MOST_PARAMETERS)
                for row in database.execute(f"{query} ({','.join('?' * len(some))})", some)
            ]
        )

    def using(self, action: Callable[[sqlite3.Connection], T], *, repair: bool = True) -> T:
        """Run `action` in a transaction."""
        path = self.path
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                # A power cut may damage the file, which the checksums catch.
                database.execute("PRAGMA synchronous = OFF")
                database.execute(f"CREATE TABLE IF NOT EXISTS {self.table}")
                return action(database)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not is_damage(error):
                raise database_failure(path, error) from error
            if not repair:
                raise ShowtellError(f"The feature cache {path} is damaged. Delete it.") from error
        self.progress.warn(f"The feature cache {path} was damaged, and will be refilled.")
        with writing(path):
            path.unlink(missing_ok=True)
        return self.using(action, repair=False)
