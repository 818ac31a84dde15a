"""Keeping a killed commit's journal from being replayed onto a file that was restored since.

SQLite replays a leftover `-journal` onto whatever file now has the database's name. So each commit
writes its journal's random nonce into the database's header, as the schema cookie. A journal then
belongs to a file that has its nonce, or that still has the header which it saved.

The layouts are those of https://www.sqlite.org/fileformat.html.
"""

import os
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

MAGIC = bytes.fromhex("d9d505f920a163d7")
"""It is written last, just before the database is touched."""
JOURNAL_HEADER = struct.Struct(">8sIIIII")
DATABASE_HEADER = struct.Struct(">24xI12sI")


class _Journal(NamedTuple):
    magic: bytes
    records: int
    nonce: int
    pages_before: int
    sector_size: int
    page_size: int

    @property
    def cookie(self) -> int:
        return self.nonce >> 2  # SQLite takes a signed number, and may add to it.


class _Header(NamedTuple):
    commits: int
    sizes: bytes
    cookie: int


def commit_cookie(database: Path) -> int | None:
    """What the open transaction should set the cookie to. None if it has written nothing."""
    journal = _read_journal(_journal_path(database))
    return journal and journal.cookie


def discard_foreign_journal(database: Path) -> None:
    """Call this before SQLite opens the file. A journal that may be the file's own is left."""
    path = _journal_path(database)
    if (journal := _read_journal(path)) is None or journal.magic != MAGIC:
        return
    with suppress(FileNotFoundError):  # A live writer has finished.
        saved, now = _saved_header(path, journal), _header(_beginning(database))
        # Read again, the journal shows whether all of this was seen during one commit.
        if not _belongs(journal, saved, now) and _read_journal(path) == journal:
            path.unlink()


def _belongs(journal: _Journal, saved: _Header | None, now: _Header) -> bool:
    if now.cookie == journal.cookie or now == saved:
        return True
    # Other programs, and earlier releases, count their commits and add at most 1 to the cookie.
    if saved is None:
        return journal.pages_before > 0 or (now.commits <= 1 and now.cookie <= 2)
    return now.commits == saved.commits + 1 and now.cookie - saved.cookie in (0, 1)


def _journal_path(database: Path) -> Path:
    return Path(f"{database.resolve()}-journal")


def _read_journal(path: Path) -> _Journal | None:
    try:
        with path.open("rb") as file:
            return _Journal(*JOURNAL_HEADER.unpack(file.read(JOURNAL_HEADER.size)))
    except (OSError, struct.error):
        return None


def _saved_header(path: Path, journal: _Journal) -> _Header | None:
    """From the record of page 1. A record is a page's number, its content and a checksum."""
    with path.open("rb") as file:
        places = range(journal.sector_size, path.stat().st_size, journal.page_size + 8)
        for place in places[: journal.records]:
            file.seek(place)
            if int.from_bytes(file.read(4)) == 1:
                return _header(file.read(DATABASE_HEADER.size))
    return None


def _header(page: bytes) -> _Header:
    return _Header(*DATABASE_HEADER.unpack(page.ljust(DATABASE_HEADER.size, b"\0")))


def _beginning(database: Path) -> bytes:
    if os.name == "nt":
        with database.open("rb") as file:
            return file.read(DATABASE_HEADER.size)
    status = database.stat()
    return os.pread(_descriptor(database, status.st_dev, status.st_ino), DATABASE_HEADER.size, 0)


@cache
def _descriptor(database: Path, *_identity: int) -> int:
    """Never closed, as that would drop the POSIX locks that other threads hold on the file."""
    return os.open(database, os.O_RDONLY)
