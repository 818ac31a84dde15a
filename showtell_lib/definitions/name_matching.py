"""Finding known names among tokens, in any case or number, and the nearest to a misspelling."""

import difflib
from collections.abc import Iterable, Sequence
from functools import lru_cache

from showtell_lib.definitions.expressions import DefinitionError
from showtell_lib.definitions.plurals import plurals, singular
from showtell_lib.definitions.tokenizer import Key, Token, key_of, text_of


class Names:
    """Known names, found by their tokens. A name as it is spelled wins over another's plural."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[Key, list[str]] = {}
        self._inflected: dict[Key, list[str]] = {}
        for name in dict.fromkeys(names):
            if key := key_of(name):
                self._exact.setdefault(key, []).append(name)
                for form in _other_numbers(key):
                    self._inflected.setdefault(form, []).append(name)
        self._longest = max(map(len, self._exact), default=0)

    def named(self, tokens: Sequence[Token], *, inflected: bool = True) -> str | None:
        """The name that is all of `tokens`, if there is one."""
        quoted = len(tokens) == 1 and tokens[0].quoted
        key = key_of(tokens[0].text) if quoted else tuple(token.folded for token in tokens)
        names = self._exact.get(key) or (self._inflected.get(key, []) if inflected else [])
        if len(names) < 2:
            return names[0] if names else None
        if (written := text_of(tokens)) in names:
            return written
        raise DefinitionError(
            f"{written!r} could be {' or '.join(map(repr, names))}. Write it exactly as one is."
        )

    def starting(self, tokens: Sequence[Token]) -> tuple[str, int] | None:
        """The longest name that `tokens` start with, and how many of them it takes."""
        for length in range(min(self._longest, len(tokens)), 0, -1):
            if name := self.named(tokens[:length]):
                return name, length
        return None

    def nearest(self, texts: Iterable[str], cutoff: float) -> str | None:
        """The name most like any of `texts`, if their likeness from 0 to 1 reaches `cutoff`."""
        scored = [
            (_likeness(text, " ".join(key)), names[0])
            for text in texts
            for key, names in self._exact.items()
        ]
        likeness, name = max(scored, key=lambda pair: pair[0], default=(0, ""))
        return name if likeness >= cutoff else None


def _likeness(text: str, name: str) -> float:
    if sorted(text) == sorted(name):  # Swapped letters cost a short word too much otherwise.
        return 0.9
    return max(difflib.SequenceMatcher(None, t, name).ratio() for t in {text, singular(text)})


@lru_cache(maxsize=2**14)
def _other_numbers(key: Key) -> list[Key]:
    forms = dict.fromkeys([*plurals(key[-1]), singular(key[-1])])
    return [(*key[:-1], form) for form in forms]
