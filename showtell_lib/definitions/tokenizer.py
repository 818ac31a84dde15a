"""Cutting text into tokens: words, numbers, marks and quotations."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import attrs

Key: TypeAlias = tuple[str, ...]

# Thai, Lao, kana and Han are written without spaces, so each character is a token.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_MARKS = r"""()\[\]{},;:&|/<>=!?."“”«»「」、。\-–—"""
_LETTER = rf"[^\s_'\u2018’{_MARKS}{_UNSPACED}]"
_TOKEN = re.compile(
    rf"""
      (?P<quoted>"[^"]+" | “[^”]+” | «[^»]+» | 「[^」]+」 | (?<!\w)['\u2018][^'\u2018’]+['’](?!\w))
    | (?P<plain>(?:(?<!\w)-)?\d*\.?\d+(?!{_LETTER}) | {_LETTER}+(?:['’]{_LETTER}+)*)
    | (?P<gap>(?<=[^\s(\[{{,;:])-(?=\S) | [_.?。'\u2018’] | (?<=\w)!+\s*$)
    | (?P<minus>-(?={_LETTER}))
    | [<>=!]= | ![<>] | && | \|\| | \S
    """,
    re.VERBOSE,
)


@attrs.frozen
class Token:
    """A word-like run of characters, a number, a mark, or a quotation."""

    folded: str
    text: str
    before: str = ""
    """What lies between the previous token and this one."""
    quoted: bool = False


def tokenize(text: str) -> list[Token]:
    text = unicodedata.normalize("NFKC", text)
    tokens, end = [], 0
    for found in _TOKEN.finditer(text):
        if found["gap"]:
            continue
        written, before, end = found[0], text[end : found.start()], found.end()
        if found["quoted"]:
            tokens.append(Token(written, written[1:-1].strip(), before, quoted=True))
        else:
            folded = "!" if found["minus"] else written.casefold().replace("’", "'")
            tokens.append(Token(folded, written, before))
    return tokens


@lru_cache(maxsize=2**14)
def key_of(text: str) -> Key:
    return tuple(token.folded for token in tokenize(text))


def text_of(tokens: Sequence[Token]) -> str:
    """The tokens as they were written, with single spaces."""
    joined = "".join((token.before if i else "") + token.text for i, token in enumerate(tokens))
    return " ".join(joined.split())
