"""The arguments of the verbs that take any number of words or photos' names."""

import os
from collections.abc import Iterable, Mapping

from more_itertools import collapse

from core import UsageError


def texts(given: Iterable[object]) -> list[str]:
    """Each as text, whether they were given one by one or in a list."""
    found = list(collapse(given, base_type=Mapping))
    for one in found:
        if not isinstance(one, str | os.PathLike):
            raise UsageError(f"Give each word or name as text, and not as {one!r:.60}.")
    return [os.fsdecode(one) for one in found]
