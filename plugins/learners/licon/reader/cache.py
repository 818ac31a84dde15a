"""A language model's log probabilities on disk, so that a stopped run resumes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from core import Floats, Progress
from core.files import cache_folder
from core.types import Json
from plugins.learners.licon.reader.language_model import Scored
from plugins.support.cache import json_digest, read_checked, write_checked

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
    keys = (json_digest([VERSION, identity, request]) for request in requests)
    paths = [cache_folder("reader", key[:2], key[2:32]) for key in keys]
    known = {path: np.frombuffer(read_checked(path), "<f4") for path in paths}
    missing = {p: own for p, own in zip(paths, requests, strict=True) if not len(known[p])}
    if order := list(missing):
        with progress.bar("Reading", len(order), "prompts") as advance:
            for index, scores in compute(list(missing.values())):
                known[order[index]] = np.array(scores, "<f4")
                if content := known[order[index]].tobytes():
                    write_checked(order[index], content)
                advance(1)
    return [known[path] for path in paths]
