"""From the bytes of a file that a person saved to its text."""

from typing import NamedTuple

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PADDING = "\x00\x1a"
"""What old programs leave at the end of a file."""


class Decoded(NamedTuple):
    text: str
    assumed: bool
    """Whether its accented letters are a guess, as it is not Unicode."""


def decode(content: bytes) -> Decoded | None:
    """The text, or None if it is not text."""
    import chardet

    end = len(content.rstrip(_PADDING.encode()))
    sample = content[: end + -end % 4].rstrip(b"\x1a")  # A letter may end in three zero bytes.
    found = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=len(sample) + 1)
    if (encoding := found["encoding"]) is None:
        return None
    text = content.decode(encoding, errors="replace").rstrip(_PADDING).lstrip("\ufeff")
    return Decoded(text, not (text.isascii() or encoding.lower().startswith("utf")))
