"""The contents of annotation files: XML in any encoding, and records in JSON or CSV."""

import ast
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from core.errors import ShowtellError
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.csv_files import read_csv
from showtell_lib.sources.sheets.json_files import is_json
from showtell_lib.sources.text import json_values, read_text

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def read_xml(file: Path, reading: Reading) -> ElementTree.Element:
    content, text = file.read_bytes(), None
    if declared := _DECLARED.match(content):
        # What says GB2312 is often in its superset.
        encoding = re.sub(r"(?i)^(gb2312|gbk)$", "gb18030", declared[1].decode())
        with suppress(LookupError, ValueError):
            text = content.decode(encoding)
    if text is None or not text.lstrip().startswith("<"):
        text = text_of(file, reading)
    try:
        return ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise ShowtellError(f"{file} is not valid XML ({error}). Mend it.") from error


def text_of(file: Path, reading: Reading) -> str:
    """Of a set's many files, only the first whose letters may be wrong is warned of."""
    text, warnings = read_text(file.read_bytes(), file)
    if warnings and not any("is not UTF-8" in earlier for earlier in reading.warnings):
        reading.warnings += warnings
    return text


def read_records(file: Path, reading: Reading) -> list[Any]:
    """The items of a JSON list, the lines of JSON Lines, a lone value, or a CSV file's rows."""
    text = text_of(file, reading)
    if file.suffix.lower() in JSON_SUFFIXES or is_json(text, file):
        values = [value for _, value in json_values(text, file)]
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values
    header, *rows = [row.cells for row in read_csv(text, file)] or [[]]
    names = [name.lstrip("#").lower() for name in header]
    return [
        {name: _nested(cell) for name, cell in zip(names, row, strict=False) if cell}
        for row in rows
    ]


def _nested(cell: str) -> Any:
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_float=str)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell
