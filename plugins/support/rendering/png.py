"""Checking a PNG file without decoding it."""

import struct
import zlib
from pathlib import Path

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def is_intact(path: Path, resolution: int) -> bool:
    """Whether `path` is a square PNG of this size, with every chunk there and true to its CRC."""
    try:
        content = memoryview(path.read_bytes())
    except OSError:
        return False
    if content[:8] != SIGNATURE or content[16:24] != struct.pack(">II", resolution, resolution):
        return False
    start = len(SIGNATURE)
    while start + 12 <= len(content):
        end = start + 8 + int.from_bytes(content[start : start + 4])
        if content[end : end + 4] != zlib.crc32(content[start + 4 : end]).to_bytes(4):
            return False
        if bytes(content[start + 4 : start + 8]) == b"IEND":
            return end + 4 == len(content)
        start = end + 4
    return False
