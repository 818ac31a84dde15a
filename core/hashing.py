"""Knowing an object by its content."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from core.errors import UnreadableObject
from core.files import file_digest
from core.images import read_image
from core.types import Object


def content_key(thing: Object) -> str:
    """A digest of what an object holds. A file's name plays no part."""
    if isinstance(thing, Path):
        try:
            return file_digest(thing)
        except OSError as error:
            raise UnreadableObject(thing, (error.strerror or str(error)).lower()) from error
    if isinstance(thing, str | Mapping):
        content = json.dumps(thing if isinstance(thing, str) else dict(thing), sort_keys=True)
        return hashlib.sha256(f"json {content}".encode()).hexdigest()
    if not isinstance(thing, np.ndarray):
        thing = read_image(thing)
    return hashlib.sha256(f"{thing.dtype} {thing.shape}".encode() + thing.tobytes()).hexdigest()
