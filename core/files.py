"""Where caches live, and how a file is written so that it is whole or absent."""

import errno
import hashlib
import itertools
import os
import platform
import re
import secrets
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

from core.errors import ShowtellError

__all__ = ["cache_folder", "database_failure", "file_digest", "is_damage", "write_whole", "writing"]

SECOND = 10**9
TICKS = (SECOND // 50, 3 * SECOND)
"""In nanoseconds. A write so soon after another may leave a file's times as they were: on a disk
with fine times, and on one that keeps whole seconds."""
SECONDS_BETWEEN_SWEEPS = 10
ABANDONED_AFTER = 24 * 3600
"""In seconds. It is all that can be known of a scratch file from another computer."""

_HOST = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_SCRATCH = re.compile(r"\.(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{12}\.partial.*")


def cache_folder(*parts: str) -> Path:
    """A folder inside `$SHOWTELL_CACHE`, or inside the platform's cache. It is not created."""
    root = os.environ.get("SHOWTELL_CACHE") or platformdirs.user_cache_dir("showtell", False)
    return Path(root).expanduser().joinpath(*parts)


def write_failure(path: Path, cause: str, *, disk_full: bool = False) -> ShowtellError:
    """The one message for anything that could not be written."""
    if _SCRATCH.fullmatch(path.name):  # A name that the user never gave.
        path = path.parent
    if disk_full:
        message = f"The disk is full, so {path} could not be written. Free some space"
    else:
        message = f"Cannot write {path}: {cause}. Choose a place that can be written to"
    if path.is_relative_to(cache_folder()):
        message += " (SHOWTELL_CACHE moves the cache)"
    return ShowtellError(f"{message}, and run the command again. Finished work is kept.")


def is_damage(error: Exception) -> bool:
    """Whether SQLite failed over a file's contents, and not over the disk or another process."""
    circumstances = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "NOMEM")
    return not _sqlite_code(error).startswith(circumstances)


def database_failure(path: Path, error: Exception) -> ShowtellError:
    """The message for an SQLite error that is not damage."""
    if _sqlite_code(error).startswith(("BUSY", "LOCKED")):
        return ShowtellError(f"Another process is writing to {path}. Try again when it is done.")
    return write_failure(path, str(error), disk_full=_sqlite_code(error) == "FULL")


def _sqlite_code(error: Exception) -> str:
    name = getattr(error, "sqlite_errorname", "") if isinstance(error, sqlite3.Error) else ""
    return name.removeprefix("SQLITE_")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors while writing `path` into a message for the user."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise write_failure(path, error.strerror or str(error), disk_full=full) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    name = f".{_HOST}-{os.getpid()}-{secrets.token_hex(6)}.partial{path.suffix}"
    scratch = path.with_name(name)
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            _sweep(path.parent, time.monotonic() // SECONDS_BETWEEN_SWEEPS)
            yield scratch
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@lru_cache(maxsize=4096)
def _sweep(folder: Path, _period: float) -> None:
    """Remove the scratch files of killed processes. Listing at every write would be quadratic."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if found := _SCRATCH.fullmatch(entry.name):
                import psutil

                killed = found["host"] == _HOST and not psutil.pid_exists(int(found["pid"]))
                with suppress(OSError):
                    if killed or time.time() - entry.stat().st_ctime > ABANDONED_AFTER:
                        Path(entry).unlink()


def set_aside(path: Path) -> Path:
    """Rename a.csv to a.old1.csv, or the next that is free. That takes no room on the disk."""
    names = (path.with_stem(f"{path.stem}.old{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def write_whole(path: Path, content: bytes) -> None:
    """Write `content`, so that an interruption leaves the old file or the new one."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def check_writable(path: Path) -> None:
    """Refuse, before long work and without creating anything, a file that could not be written."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise write_failure(path, "it is a folder")
    if not folder.is_dir():
        raise write_failure(path, f"{folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise write_failure(path, f"{folder} is read-only")


def file_version(path: Path | bytes) -> tuple[int, ...] | None:
    """Numbers that any write to the file will change, and none if it is not there.

    None if it was written so lately that the next write might go unseen.
    """
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return ()
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    if abs(time.time_ns() - changed) <= TICKS[changed % SECOND == 0]:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
