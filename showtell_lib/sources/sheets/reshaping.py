"""Layouts that spread one family over several columns, or several families over two."""

import re
import shlex
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

import attrs

from showtell_lib.sources.labels import listed
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets.cells import Cells, Column, spaced
from showtell_lib.sources.special_values import SPLITS, UNLABELLED, answers, plain_numbers

FEWEST_ONE_HOT_ROWS = 6
"""In fewer rows, independent words often exclude each other by chance."""

_KEYS = re.compile(r"family|attribute|variable|question|property|field|key|feature")
_VALUES = re.compile(r"value|answer|word|response|label")
_WORDS = re.compile(r"(label|class|tag|word|category|concept) ?(name)?")
_PRESENCE = re.compile(r"value|answer|present|presence|confidence|applies")


def from_long_form(
    columns: dict[str, Column], photos: Mapping[int, Hashable], reading: Reading
) -> dict[str, Column]:
    """A column for each name in a pair such as `attribute, value` or `label, present`."""
    free = [c for c in columns.values() if c.kind is None and c.name not in reading.known]
    repeats = len(set(photos.values())) < len(photos)
    for keys in free:
        for said in free:
            key, value = spaced(keys.name), spaced(said.name)
            says_no = False in (answers(said.values) or {}).values()
            if not (
                (repeats and _KEYS.fullmatch(key) and _VALUES.fullmatch(value))
                or (_WORDS.fullmatch(key) and _PRESENCE.fullmatch(value) and says_no)
            ):
                continue
            spread: dict[str, Cells] = defaultdict(dict)
            for row, name in keys.cells.items():
                if row in said.cells:
                    spread[name][row] = said.cells[row]
            rest = {name: c for name, c in columns.items() if c is not keys and c is not said}
            if clash := rest.keys() & spread.keys():
                raise reading.error(0, f"{min(clash)!r} is both a column and a cell. Keep one.")
            reading.notes.append(f"{keys.name!r} says what each row's {said.name!r} is about.")
            return rest | {name: Column(name, cells) for name, cells in spread.items()}
    return columns


def from_one_hot(
    columns: dict[str, Column], family: str | None, reading: Reading
) -> dict[str, Column]:
    """One column for each run of yes/no columns that give every photo exactly one yes."""
    _refuse_three_values(columns, reading)
    wish = reading.options.one_hot
    yeses = {
        name: {row for row, cell in column.cells.items() if said[cell]}
        for name, column in columns.items()
        if column.kind is None and name not in reading.known and (said := answers(column.values))
    }
    unlabelled = {row for name in UNLABELLED & yeses.keys() for row in yeses.pop(name)}
    if len(yeses) < 2 and wish:
        raise reading.error(0, "--one-hot needs two or more new columns of yes and no.")
    if unlabelled:
        reading.warn(f"left out the {len(unlabelled):,} rows that are marked as unlabelled.")
    columns = {
        name: without(column, unlabelled) if name in yeses else column
        for name, column in columns.items()
        if name in yeses or name not in UNLABELLED or name in reading.known
    }
    rows = {row for name in yeses for row in columns[name].cells}
    if wish is False or len(yeses) < 2:
        return columns
    prefixes = _by_prefix(list(yeses))
    if wish:
        runs = list(prefixes.values()) if sum(map(len, prefixes.values())) == len(yeses) else []
        runs = runs or [list(yeses)]
    else:
        home = _home(list(yeses), reading)
        enough = len(rows) >= FEWEST_ONE_HOT_ROWS
        runs = [list(yeses)] if home else list(_runs(yeses, prefixes, columns)) if enough else []
    for run in runs:
        columns = _folded(columns, run, yeses, family if len(runs) == 1 else None, reading)
    exclusive = sum(map(len, yeses.values())) == len(set().union(*yeses.values()))
    if not runs and exclusive and len(yeses) > 2 and len(rows) >= FEWEST_ONE_HOT_ROWS:
        reading.warn(
            f"no photo has two of {listed(yeses)}, but some have none, so they are read as "
            "independent words. If they are one family, give --one-hot."
        )
    return columns


def without(column: Column, rows: set[int]) -> Column:
    return attrs.evolve(column, cells={n: c for n, c in column.cells.items() if n not in rows})


def _refuse_three_values(columns: dict[str, Column], reading: Reading) -> None:
    """Among 1 and 0, some data sets write -1 for "unsure"; among 1 and -1, others write 0."""
    signs = {}
    for name, column in columns.items():
        if column.kind is None and reading.known.get(name) != "choice":
            plain = plain_numbers(column.values)
            if (values := {plain.get(cell, cell) for cell in column.values}) <= {"1", "0", "-1"}:
                signs[name] = values
    name = next((name for name, values in signs.items() if len(values) == 3), "")
    if name and len(signs) > 1:
        raise reading.error(
            0,
            f"{name!r} holds 1, 0 and -1. Say which means unlabelled, with --missing=-1 or "
            f"--missing=0. If they are three words, give --choice {shlex.quote(name)}.",
        )


def _by_prefix(names: list[str]) -> dict[str, list[str]]:
    """Columns such as colour_red and colour_green, by what they begin with."""
    groups = defaultdict(list)
    for name in names:
        if match := re.match(r"(.+?)(_|=|: ?|\.|/).", name):
            groups[match[1]].append(name)
    return {prefix: group for prefix, group in groups.items() if len(group) > 1}


def _runs(
    yeses: dict[str, set[int]], prefixes: dict[str, list[str]], columns: dict[str, Column]
) -> Iterator[list[str]]:
    def is_one_hot(run: list[str]) -> bool:
        rows = {row for name in run for row in columns[name].cells}
        ticked = [row for name in run for row in yeses[name]]
        return len(ticked) == len(rows) == len(set(ticked)) and sum(bool(yeses[n]) for n in run) > 1

    names = list(yeses)
    if len(prefixes) < 2 and is_one_hot(names):
        yield names
        return
    for run in filter(is_one_hot, prefixes.values()):
        names = [name for name in names if name not in run]
        yield run
    start = 0
    while start < len(names):
        end, ticked = start, set[int]()
        while end < len(names) and ticked.isdisjoint(yeses[names[end]]):
            ticked |= yeses[names[end]]
            end += 1
        if is_one_hot(names[start:end]):
            yield names[start:end]
            start = end
        else:
            start += 1


def _home(words: list[str], reading: Reading) -> str | None:
    """The known family that has most of these words."""
    homes = [
        name
        for name, known in reading.known_words.items()
        if reading.known.get(name) == "choice" and len(set(known) & set(words)) > len(words) * 0.75
    ]
    return homes[0] if len(homes) == 1 else None


def _folded(
    columns: dict[str, Column],
    run: list[str],
    yeses: dict[str, set[int]],
    family: str | None,
    reading: Reading,
) -> dict[str, Column]:
    rest = {name: column for name, column in columns.items() if name not in run}
    if set(run) <= SPLITS:
        reading.warn(
            f"left out {listed(run)}, which share the photos out for training and testing."
        )
        return rest
    prefix = _common_prefix(run)
    words = {name: name.removeprefix(prefix) for name in run}
    stem = prefix.rstrip("_=:./ ")
    stem = "" if stem in ("is", "has") else stem
    name = stem or _home(list(words.values()), reading) or (not rest and family) or "label"
    if name in rest:
        name = next(f"{name} {n}" for n in range(2, len(rest) + 3) if f"{name} {n}" not in rest)
    cells = {row: "none" for column in run for row in columns[column].cells}
    ticked: dict[int, str] = {}
    for column in run:
        for row in yeses[column]:
            if (other := ticked.setdefault(row, column)) != column:
                raise reading.error(
                    row,
                    f"both {other!r} and {column!r} say yes, and a photo has one word of a "
                    "family. Keep one, or give --no-one-hot if they are independent.",
                )
            cells[row] = words[column]
    reading.notes.append(
        f"No photo has two of the columns {listed(run)}, so they are one family, {name!r}. "
        "--no-one-hot reads them as independent words."
    )
    folded = Column(name, dict(sorted(cells.items())), kind="choice")
    in_order = (folded if key == run[0] else rest.get(key) for key in columns)
    return {column.name: column for column in in_order if column}


def _common_prefix(names: list[str]) -> str:
    """The longest beginning that ends in a mark, which all the names share."""
    ends = [match.end() for match in re.finditer(r"(_|=|: ?|\.|/)(?=.)", names[0])]
    prefixes = (names[0][:end] for end in reversed(ends))
    return next((p for p in prefixes if all(n.startswith(p) and n != p for n in names)), "")
