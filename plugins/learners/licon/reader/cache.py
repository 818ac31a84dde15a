"""A language model's log probabilities on disk, so that a stopped run resumes."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from core import Floats, Progress
from core.files import cache_folder, write_whole
from core.types import Json
from plugins.learners.licon.reader.language_model import Scored

T = TypeVar("T")
VERSION = 1
"""Raise it when the same request to the same model would be scored otherwise."""


def remembered(
    compute: Callable[[Sequence[T]], Scored],
    requests: Sequence[T],
    identity: Json,
    progress: Progress,
) -> list[Floats]:
    """The scores of each request. Only those that are not on disk are computed, each once."""
    paths = [_path(identity, request) for request in requests]
    known = {path: _read(path) for path in paths}
    missing = {p: own for p, own in zip(paths, requests, strict=True) if not len(known[p])}
    if order := list(missing):
        with progress.bar("Reading", len(order), "prompts") as advance:
            for index, scores in compute(list(missing.values())):
                known[order[index]] = np.array(scores, "<f4")
                if content := known[order[index]].tobytes():
                    write_whole(order[index], _checksum(content) + content)
                advance(1)
    return [known[path] for path in paths]


def _path(identity: Json, request: object) -> Path:
    key = hashlib.sha256(json.dumps([VERSION, identity, request]).encode()).hexdigest()
    return cache_folder("reader", key[:2], key[2:32])


def _read(path: Path) -> Floats:
    """Empty if the file is absent or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        stored = b""
    return np.frombuffer(stored[4:] if stored[:4] == _checksum(stored[4:]) else b"", "<f4")


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
