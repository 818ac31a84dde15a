"""Keeping slow results in the cache folder, where any file may be absent or damaged."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from core import ShowtellError
from core.files import cache_folder, file_digest, write_whole


def json_digest(value: object) -> str:
    """The SHA-256 of JSON values, in hex. Stored feature spaces hold some, so it cannot change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def write_checked(path: Path, content: bytes) -> None:
    """Write `content` behind its checksum."""
    write_whole(path, hashlib.sha256(content).digest() + content)


def read_checked(path: Path) -> bytes:
    """What `write_checked` wrote, or nothing if the file is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return b""
    return stored[32:] if stored[:32] == hashlib.sha256(stored[32:]).digest() else b""


def remembered(path: Path, make: Callable[[], bytes]) -> bytes:
    """What `make` gives. It is called only if `path` doesn't hold that already."""
    if not (content := read_checked(path)):
        write_checked(path, content := make())
    return content


def remembered_digest(path: Path) -> str:
    """A file's SHA-256. A large file is read once, and again only when it has been touched."""
    status = path.stat()
    if status.st_size < 2**24:
        return file_digest(path)
    stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder("digests", json_digest(stamp)[:32])
    if not (digest := read_checked(note).decode()):
        digest = file_digest(path)
        with suppress(ShowtellError):  # A cache that cannot be written only costs time here.
            write_checked(note, digest.encode())
    return digest
