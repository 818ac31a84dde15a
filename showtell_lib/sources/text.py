"""From the bytes of a file that a person saved to its text, or its JSON values."""

import io
import json
import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import ShowtellError

MOST_MEGABYTES = 50
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PADDING = "\x00\x1a"
"""What old programs leave at the end of a file."""
_UTF8_LETTER = re.compile(
    rb"[\xc2-\xc5\xce-\xd1\xd7-\xd9][\x80-\xbf]|(?!\xe9\xa0)[\xe0-\xef][\x80-\xbf]{2}"
    rb"|\xf0[\x80-\xbf]{3}"
)
"""Bytes that text in Windows-1252 all but never holds. It may well hold those of „Fuß“."""
_SPACE = re.compile(r"[\s,\x1e]*")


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


def read_bytes(path: Path) -> bytes:
    if (megabytes := path.stat().st_size / 1e6) > MOST_MEGABYTES:
        raise too_large(path, f"is {megabytes:,.0f} MB", f"{MOST_MEGABYTES} MB")
    return path.read_bytes()


def begins_with(pattern: bytes, path: Path) -> bool:
    """For telling a format from the other files in a folder, which may hold anything."""
    with suppress(OSError), path.open("rb") if path.is_file() else io.BytesIO() as file:
        return re.match(pattern, file.read(2**16)) is not None
    return False


def first_letters(path: Path, most: int = 2**16) -> str:
    """The ASCII in a file's first bytes, whatever its encoding. With -1, that of all its bytes."""
    with suppress(OSError), path.open("rb") if path.is_file() else io.BytesIO() as file:
        return file.read(most).replace(b"\0", b"").decode("ascii", errors="ignore")
    return ""


def read_text(content: bytes, path: Path) -> tuple[str, list[str]]:
    """The text of a sheet, and a warning if its letters may be wrong."""
    if (decoded := decode(content)) is None:
        raise not_a_sheet(path)
    _refuse_mixed(content, path)
    if binary := re.search("[\x00-\x08]", decoded.text):
        line = decoded.text.count("\n", 0, binary.start()) + 1
        raise not_a_sheet(path, f" (line {line} holds the byte {ord(binary[0])}, which is no text)")
    warning = f"{path} is not UTF-8, so it was read as Windows-1252. Check the words' spelling."
    return decoded.text, [warning] if decoded.assumed else []


def _refuse_mixed(content: bytes, path: Path) -> None:
    """Either reading of such a file would garble some of its words."""
    if b"\0" in content.rstrip(b"\0\x1a"):  # UTF-16 or UTF-32
        return
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if letter := _UTF8_LETTER.search(content, content.startswith(BOM_UTF8)):
            rows = [len(content[: at + 1].splitlines()) for at in (error.start, letter.start())]
            raise ShowtellError(
                f"{path}, row {rows[0]}: this is not UTF-8, though row {rows[1]} is. Type its "
                "accented letters again, and save the whole file as UTF-8."
            ) from None


def json_values(text: str, path: Path) -> list[tuple[int, Any]]:
    """Each value at the top of the file, and the line on which it starts."""
    # A fraction stays as it is written, since 1.10 may be a word.
    decoder = json.JSONDecoder(parse_float=str, parse_constant=str, object_pairs_hook=_unique)
    values, line, start, end = [], 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", line)
            raise ShowtellError(
                f"{path}, line {where}: this is not valid JSON ({getattr(error, 'msg', error)}). "
                "Mend that line."
            ) from error
        values.append((line, value))
    return values


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} is given twice")
    return found


def too_large(path: Path, fact: str, limit: str) -> ShowtellError:
    return ShowtellError(f"{path} {fact}, and the limit is {limit}. Split it into smaller sheets.")


def not_a_sheet(path: Path, cause: str = "") -> ShowtellError:
    return ShowtellError(
        f"{path} is not a CSV, TSV or XLSX sheet, nor JSON{cause}. Save it as one of those, or "
        "name a folder that holds a folder for each word."
    )
