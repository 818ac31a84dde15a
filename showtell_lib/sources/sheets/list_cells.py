"""A cell that holds a list, as JSON, Python, NumPy, R or a database writes one."""

import ast
import json
import re
import warnings
from typing import Any

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ITEMS = re.compile(rf"\s*(?:u?(?:{_QUOTED})[\s,]*)*")
_BRACKETS = re.compile(r"(?:c|set)?\((.*)\)|\[(.*)\]|\{(.*)\}", re.DOTALL)
_ARRAY = re.compile(r"(?:np\.)?(?:array|list)\((\[.*\])(?:,\s*dtype=.*)?\)", re.DOTALL)


class NotWords(Exception):
    """The cell holds nested data, such as outlines."""


def parse_list(cell: str) -> list[str] | None:
    """The items of `cell`, or None if it is no list."""
    if cell == "character(0)":
        return []
    if array := _ARRAY.fullmatch(cell):
        cell = array[1]
    if not (match := _BRACKETS.fullmatch(cell)):
        return None
    try:
        return _words(json.loads(cell, parse_float=str))
    except (ValueError, RecursionError):
        inner = match[match.lastindex or 0]
    if _ITEMS.fullmatch(inner):
        return [str(_literal(item)) for item in re.findall(_QUOTED, inner)]
    if re.match(rf"[\s\[{{]*(?:{_QUOTED})\s*:|\s*[\[{{]", inner):
        return _words(_literal(cell))
    if cell.endswith(")"):  # "(unripe)" is a word.
        return None
    marks = r"[\s,]+" if re.fullmatch(r"[\d\s.,+-]+", inner) else "[,;]"
    return [item.strip().strip("'\"‘’“”") for item in re.split(marks, inner) if item.strip()]


def is_certain(cell: str, items: list[str]) -> bool:
    """Whether `cell` is a list by itself. "[unknown]" is one only among others."""
    return len(items) != 1 or bool(re.search("['\"]", cell))


def _literal(text: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of escapes that mean nothing, which are kept.
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise NotWords from error


def _words(value: Any) -> list[str]:
    match value:
        case str() | int() | float():
            return [str(value)]
        case None:
            return []
        case {"choices": [*choices]}:
            return _words(choices)
        case {"taxonomy": [*paths]}:
            return _words([path[-1:] if isinstance(path, list) else path for path in paths])
        case dict() if all(isinstance(ticked, bool) for ticked in value.values()):
            return [str(word) for word, ticked in value.items() if ticked]
        case [*items]:
            return [word for item in items for word in _words(item)]
    raise NotWords
