"""The errors that a user is meant to read: one message, with the cause and the fix."""

import difflib
from collections.abc import Iterable


class ShowtellError(Exception):
    """A failure that the user can act on. Commands print it without a traceback, and exit 1."""


class UsageError(ShowtellError):
    """A request that is wrong as written, such as an unknown name. Commands exit 2."""


class UnreadableObject(ShowtellError):
    """One object, such as a broken photo, that cannot be perceived. The others still can."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot read {self.name}: {self.reason}."


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that doesn't exist, offering the nearest one that does."""
    choices = sorted(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    message = f"Unknown {kind} {name!r}."
    if near := difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5):
        return UsageError(f"{message} Did you mean {by_folded[near[0]]!r}?")
    if not choices:
        return UsageError(f"{message} There are none.")
    more = f" and {len(choices) - 30} more" if len(choices) > 30 else ""
    return UsageError(f"{message} Choose from: {', '.join(choices[:30])}{more}.")


def first_line(error: BaseException) -> str:
    """Another library's exception, short enough to quote inside one of our messages."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__
