"""Whether a column gives a photo several words, and how its cells part them."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TypeAlias

from showtell_lib.sources.labels import tidy
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Column, spaced
from showtell_lib.sources.sheets.list_cells import is_certain, parse_list
from showtell_lib.sources.special_values import number

Parts: TypeAlias = dict[int, list[str]]
"""By row number, the words in a cell."""

_TAGS = re.compile(r"(.* )?(tags|keywords|hashtags)|(tag|keyword) ?\d+|tag list")
_PLURAL = re.compile(r"(.* )?(labels|classes|categories|attributes|choices|findings)|tag|keyword")
_USUAL = r"[;,|\n\r\t、\uff0c\uff1b]"
_DOUBTFUL = {
    **{
        mark: f" ?{re.escape(mark)} ?"
        for mark in ("/", "+", "&", "::", ":", "\\", "#", "~", "·", "•")
    },
    **{" - ": " - ", "and": " and ", "space": " "},
}
"""Marks that part tags in some sheets, and are inside a word in others."""


def named_for_tags(name: str) -> bool:
    return _TAGS.fullmatch(spaced(name)) is not None


def named_in_plural(name: str) -> bool:
    """Such a column holds one word in some data sets, and several in others."""
    return _PLURAL.fullmatch(spaced(name)) is not None


def listed_parts(column: Column, words: Collection[str] = ()) -> Parts | None:
    """The words in each cell, if the column writes lists. A cell that is one of `words` is none."""
    texts = {row: column.written.get(row, cell) for row, cell in column.cells.items()}
    lists = {text: parse_list(text) for text in set(texts.values()) if tidy(text) not in words}
    found = {text: items for text, items in lists.items() if items is not None}
    if not found or not (len(found) == len(lists) or any(is_certain(*f) for f in found.items())):
        return None
    return {row: _tidied(found.get(text, [text])) for row, text in texts.items()}


def split_tags(column: Column, reading: Reading) -> Parts:
    """The tags in each cell of a column that holds them."""
    if (separator := reading.options.separator) is not None:
        pattern = {"space": r"\s+", "none": "(?!)", "tab": "\t"}.get(separator)
        return _split(column, pattern or re.escape(separator) or "(?!)")
    if any(re.search(_USUAL, column.written.get(row, c)) for row, c in column.cells.items()):
        parts = _split(column, _USUAL)
        found = {tag for tags in parts.values() for tag in tags}
        for pattern in _DOUBTFUL.values():
            if joined := [t for t, ps in _several(found, pattern).items() if set(ps) <= found]:
                reading.warn(f"{min(joined)!r} is read as one tag. If it is several, use commas.")
                break
        return parts
    if all(re.fullmatch(r"(#[^# ]+ ?)+|none", c) for c in column.values):
        return _split(column, "#" if any(c.count("#") > 1 for c in column.values) else "(?!)")
    known = {name for name, kind in reading.known.items() if kind != "choice"}
    for mark, pattern in _DOUBTFUL.items():
        several = _several(column.values - known, pattern)
        if not (pieces := _pieces(several)):
            continue
        if pieces <= known or (mark == "space" and None not in map(number, pieces)):
            return _split(column, pattern)
        cell = next(cell for cell in column.first_rows if cell in several)
        alone = pieces & column.values
        if alone == pieces or (alone and len(several) > 1) or _recombine(several):
            raise reading.error(
                column.first_rows[cell],
                f"{cell!r:.60} could be one tag or {len(several[cell])}. Say how the tags in "
                f"{column.name!r} are parted, with --separator {shlex.quote(mark)} or "
                "--separator none.",
            )
        reading.warn(
            f"a cell such as {cell!r:.60} is read as one tag. If it is several, give --separator "
            f"{shlex.quote(mark)}."
        )
        break
    return _split(column, "(?!)")


def has_marks(column: Column) -> bool:
    """Whether any cell is plainly several words."""
    return any(re.search(r"[;|]|(?<!\d),|,(?!\d)|,.*,", cell) for cell in column.values)


def refuse_several(column: Column, words: Collection[str], reading: Reading) -> None:
    """Stop if a cell that would be learned as one word may well be several."""
    new = column.values - set(words)
    alone = column.values | set(words)

    def doubt(several: Mapping[str, list[str]], mark: str, *, stop: bool) -> None:
        cell = next(cell for cell in column.first_rows if cell in several)
        name = shlex.quote(column.name)
        flag = f"--tags {name}{f' --separator {shlex.quote(mark)}' if mark else ''}"
        if not stop:
            return reading.warn(f"{cell!r:.60} is read as one word. If it is several, give {flag}.")
        fix = (
            f"Keep one, or give --choice {name} if it is a new word."
            if column.name in reading.known
            else f"If they are independent, give {flag} or name the column 'tags'. If each cell is "
            f"one word, give --choice {name}."
        )
        raise reading.error(
            column.first_rows[cell],
            f"{cell!r:.60} is several words, and a photo has one word of {column.name!r}. {fix}",
        )

    lines = {
        column.cells[n]: _tidied(t.splitlines()) for n, t in column.written.items() if "\n" in t
    }
    if several := _several(new, r" ?[;|] ?"):
        return doubt(several, "", stop=True)
    several = _several(new, r" ?(?:(?<!\d),|,(?!\d)|[、]) ?")
    several |= {cell: parts for cell, parts in lines.items() if set(parts) & (alone - {cell})}
    several |= {c: p for c, p in _several(new, ",").items() if len(p) > 2 and set(p) <= alone}
    if several := {cell: parts for cell, parts in several.items() if cell in new}:
        counts = Counter(part for parts in several.values() for part in set(parts))
        shared = bool(alone & set(counts)) or max(counts.values()) > 1
        return doubt(several, "", stop=shared)
    for mark, pattern in _DOUBTFUL.items():
        several = _several(new, pattern)
        made_of_words = {cell: parts for cell, parts in several.items() if set(parts) <= alone}
        plural = named_in_plural(column.name)
        if mark == "space" and several and None not in map(number, _pieces(several)):
            return doubt(several, mark, stop=True)
        if made_of_words:
            return doubt(made_of_words, mark, stop=plural or len(made_of_words) > 2)
        if _recombine(several) and (plural or len({len(p) for p in several.values()}) > 1):
            return doubt(several, mark, stop=plural)
    return None


def _several(values: Collection[str], pattern: str) -> dict[str, list[str]]:
    """The cells that `pattern` parts, and their parts."""
    parted = {cell: [part for part in re.split(pattern, cell) if part] for cell in values}
    return {c: parts for c, parts in parted.items() if len(parts) > 1 and not c.startswith("none ")}


def _pieces(several: Mapping[str, list[str]]) -> set[str]:
    return {piece for parts in several.values() for piece in parts}


def _recombine(several: Mapping[str, list[str]]) -> bool:
    """Whether few pieces make many cells, as tags do and as the words of names seldom do."""
    return len(several) > 1 and len(_pieces(several)) <= len(several)


def _split(column: Column, pattern: str) -> Parts:
    texts = {row: column.written.get(row, cell) for row, cell in column.cells.items()}
    pattern = rf"\b{pattern}\b" if pattern.isalpha() else pattern
    parts = {t: _tidied(re.split(pattern, t, flags=re.IGNORECASE)) for t in set(texts.values())}
    return {row: parts[text] for row, text in texts.items()}


def _tidied(items: list[str]) -> list[str]:
    words = (re.sub(r"""^(["'])(.+)\1$""", r"\2", tidy(item)) for item in items)
    return [word for word in words if word]
