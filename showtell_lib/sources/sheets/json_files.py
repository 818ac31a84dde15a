"""From JSON, or JSON Lines, to rows of cells under a header."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from core.errors import ShowtellError
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.sheets.cells import Row, filled, guarded
from showtell_lib.sources.text import json_values

_WRAPPERS = ("labels", "label", "attributes", "data")
"""Keys that add nothing to the names of the keys inside them."""


def is_json(text: str, path: Path) -> bool:
    named = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return bool(re.match(r"\s*[\[{]" if named else r'\s*(\[\s*)?\{\s*"', text))


def read_json(text: str, path: Path) -> list[Row]:
    """A header, numbered 0, and a row for each record."""
    if len(values := json_values(text, path)) == 1:
        values = list(enumerate(_records(values[0][1]), 1))
    elif any("annotations" in value for _, value in values if isinstance(value, Mapping)):
        values = list(enumerate(_records([value for _, value in values]), 1))
    elif len(dict(values)) < len(values):  # Rows are known by number, so two cannot share a line's.
        values = list(enumerate((value for _, value in values), 1))
    records = []
    for number, value in values:
        if not isinstance(value, Mapping):
            raise ShowtellError(
                f'{path}, row {number}: this is not a record, such as {{"image": "a.jpg", '
                '"colour": "red"}. Give each photo one.'
            )
        records.append((number, dict(_flattened(value))))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    rows = (Row(n, [guarded(record.get(key, "")) for key in header]) for n, record in records)
    return filled([Row(0, header), *rows], path)


def _records(value: Any) -> list[Any]:
    """The records in a file that is one value."""
    if isinstance(value, list):
        return [record for item in value for record in _annotations(item)]
    if not isinstance(value, Mapping) or not value:
        return [value]
    if all(map(names_image, value)):
        return [
            {"image": name, **(said if isinstance(said, Mapping) else {"label": said})}
            for name, said in value.items()
        ]
    if rows := _from_columns(value):
        return rows
    lists = {key: items for key, items in value.items() if isinstance(items, list) and items}
    names = [item for items in lists.values() for item in items]
    if len(lists) > 1 and all(isinstance(name, str) and names_image(name) for name in names):
        return [{"image": name, "label": word} for word, items in lists.items() for name in items]
    tables = [items for items in lists.values() if isinstance(items[0], Mapping | list)]
    return _records(tables[0]) if len(tables) == 1 else [value]


def _from_columns(value: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The records in an object that holds whole columns, as pandas writes them."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in value.values()]
    if not all(isinstance(c, Mapping) and c.keys() == columns[0].keys() for c in columns):
        return []
    photos = [all(names_image(str(cell)) for cell in column.values()) for column in columns]
    if all(photos) or not any(photos):
        return []
    return [dict(zip(value, (c[key] for c in columns), strict=True)) for key in columns[0]]


def _annotations(task: Any) -> list[Any]:
    """A pair as a record, and a task of Label Studio's as one for each annotation."""
    match task:
        case [str(name), label] if names_image(name):
            return [{"image": name, "label": label}]
        case {"data": {**data}, "annotations": [*annotations]}:
            photos = {k: v for k, v in data.items() if isinstance(v, str) and names_image(v)}
            return [
                {**photos, "annotator": str(one.get("completed_by", "")), **dict(_choices(one))}
                for one in annotations
                if isinstance(one, Mapping) and not one.get("was_cancelled")
            ]
    return [task]


def _choices(annotation: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    results = annotation.get("result")
    for result in results if isinstance(results, list) else ():
        match result:
            case {"from_name": str(name), "value": value}:
                yield name, [value]


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, Mapping) and "choices" not in value and prefix.count(".") < 4:
            bare = key in _WRAPPERS and not record.keys() & value.keys()
            yield from _flattened(value, prefix if bare else f"{prefix}{key}.")
        elif isinstance(value, str | None):
            yield prefix + key, value or ""
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)
