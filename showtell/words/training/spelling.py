"""Noticing that a new word is a letter or two from a known one."""

import re
from collections.abc import Iterator, Mapping

from showtell.words.storage.records import FEWEST_PHOTOS, Family

SHORTEST, LONG = 3, 6
"""A shorter word, such as a size or a grade, is no slip. Only a long one may have two."""


def slips(old: Mapping[str, Family], new: Mapping[str, Family]) -> Iterator[str]:
    """A warning for each word that is in `new` alone, and is much like another of its family.

    Two words that come together, like shirt and skirt, are both meant, unless only one is rare.
    """
    for name, family in new.items():
        known = set(old[name].named if name in old else ())
        usual = [word for word in family.named if family.counts.get(word, 0) >= FEWEST_PHOTOS]
        kept = [word for word in family.named if word in known]
        for word in sorted(set(family.named) - known):
            others = kept if word in usual or word in family.descriptions else [*kept, *usual]
            if near := next((one for one in others if is_near(word, one)), None):
                yield (
                    f"{word!r} is a new word, and much like {near!r}. If it is a slip, undo this, "
                    f"or rename {word!r} to {near!r}."
                )


def is_near(word: str, other: str) -> bool:
    """Words that differ in a number or in a lone letter, like `grade a`, are of a series."""
    series = {re.sub(r"\d+|\b[a-z]$", "#", one) for one in (word, other)}
    length = max(len(word), len(other))
    return length >= SHORTEST and len(series) > 1 and _within(word, other, 1 + (length >= LONG))


def _within(a: str, b: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two."""
    if abs(len(a) - len(b)) > edits:
        return False
    if not (a and b and edits):
        return edits > 0 or a == b
    if a[0] == b[0]:
        return _within(a[1:], b[1:], edits)
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(*rest, edits - 1) for rest in rests)
