"""Cutting text into pieces, and finding known names among them in any case or number."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import attrs

from showtell_lib.definitions.expressions import DefinitionError

Key: TypeAlias = tuple[str, ...]

# Thai, Lao, kana and Han are written without spaces, so each character is a piece.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_MARKS = r"""()\[\]{},;:&|/<>=!?."“”«»「」、。\-–—"""
_LETTER = rf"[^\s_'\u2018’{_MARKS}{_UNSPACED}]"
_PIECE = re.compile(
    rf"""
      (?P<quoted>"[^"]+" | “[^”]+” | «[^»]+» | 「[^」]+」 | (?<!\w)['\u2018][^'\u2018’]+['’](?!\w))
    | (?P<plain>(?:(?<!\w)-)?\d*\.?\d+(?!{_LETTER}) | {_LETTER}+(?:['’]{_LETTER}+)*)
    | (?P<gap>(?<=[^\s(\[{{,;:])-(?=\S) | [_.?。'\u2018’] | (?<=\w)!+\s*$)
    | (?P<minus>-(?={_LETTER}))
    | [<>=!]= | ![<>] | && | \|\| | \S
    """,
    re.VERBOSE,
)
_IRREGULAR = {
    "child": "children", "foot": "feet", "goose": "geese", "man": "men", "mouse": "mice",
    "ox": "oxen", "person": "people", "tooth": "teeth", "woman": "women", "die": "dice",
    "leaf": "leaves", "knife": "knives", "tomato": "tomatoes", "potato": "potatoes",
    "bus": "buses", "cookie": "cookies", "movie": "movies", "selfie": "selfies",
}  # fmt: skip
_ENDINGS = (("", "s"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("us", "i"), ("is", "es"))


@attrs.frozen
class Piece:
    """A word-like run of characters, a number, a mark, or a quotation."""

    folded: str
    text: str
    before: str = ""
    """What lies between the previous piece and this one."""
    quoted: bool = False


def pieces_of(text: str) -> list[Piece]:
    text = unicodedata.normalize("NFKC", text)
    pieces, end = [], 0
    for found in _PIECE.finditer(text):
        if found["gap"]:
            continue
        written, before, end = found[0], text[end : found.start()], found.end()
        if found["quoted"]:
            pieces.append(Piece(written, written[1:-1].strip(), before, quoted=True))
        else:
            folded = "!" if found["minus"] else written.casefold().replace("’", "'")
            pieces.append(Piece(folded, written, before))
    return pieces


@lru_cache(maxsize=2**14)
def key_of(text: str) -> Key:
    return tuple(piece.folded for piece in pieces_of(text))


def text_of(pieces: Sequence[Piece]) -> str:
    """The pieces as they were written, with single spaces."""
    joined = "".join((piece.before if i else "") + piece.text for i, piece in enumerate(pieces))
    return " ".join(joined.split())


def plurals(noun: str) -> list[str]:
    if len(noun) < 2:
        return []
    forms = [noun.removesuffix(end) + plural for end, plural in _ENDINGS if noun.endswith(end)]
    if noun.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.append(f"{noun}es")
    return [*forms, _IRREGULAR[noun]] if noun in _IRREGULAR else forms


@lru_cache(maxsize=2**14)
def _other_numbers(key: Key) -> list[Key]:
    forms = dict.fromkeys([*plurals(key[-1]), singular(key[-1])])
    return [(*key[:-1], form) for form in forms]


def singular(noun: str) -> str:
    """The likeliest singular of an English plural."""
    for one, several in _IRREGULAR.items():
        if noun == several:
            return one
    for plural, ending in ((r"(?<=ss|ch|sh)es|(?<=x)es", ""), (r"(?<=..)ies", "y")):
        if (shorter := re.sub(rf"(?:{plural})$", ending, noun)) != noun:
            return shorter
    return re.sub(r"(?<=.[^su])s$", "", noun)


class Names:
    """Known names, found by their pieces. A name as it is spelled wins over another's plural."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[Key, list[str]] = {}
        self._inflected: dict[Key, list[str]] = {}
        for name in dict.fromkeys(names):
            if key := key_of(name):
                self._exact.setdefault(key, []).append(name)
                for form in _other_numbers(key):
                    self._inflected.setdefault(form, []).append(name)
        self._longest = max(map(len, self._exact), default=0)

    def named(self, pieces: Sequence[Piece], *, inflected: bool = True) -> str | None:
        """The name that is all of `pieces`, if there is one."""
        quoted = len(pieces) == 1 and pieces[0].quoted
        key = key_of(pieces[0].text) if quoted else tuple(piece.folded for piece in pieces)
        names = self._exact.get(key) or (self._inflected.get(key, []) if inflected else [])
        if len(names) < 2:
            return names[0] if names else None
        if (written := text_of(pieces)) in names:
            return written
        raise DefinitionError(
            f"{written!r} could be {' or '.join(map(repr, names))}. Write it exactly as one is."
        )

    def starting(self, pieces: Sequence[Piece]) -> tuple[str, int] | None:
        """The longest name that `pieces` start with, and how many of them it takes."""
        for length in range(min(self._longest, len(pieces)), 0, -1):
            if name := self.named(pieces[:length]):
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
