"""What a column's cells teach: the words of a family, one yes/no word, or tags."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

import attrs

from showtell_lib.sources.labels import NONE, SAYS_NONE, Kind, as_word, tidy
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets import tags
from showtell_lib.sources.sheets.cells import Cells, Column
from showtell_lib.sources.sheets.list_cells import NotWords
from showtell_lib.sources.sheets.tags import Parts
from showtell_lib.sources.special_values import answers, number, plain_numbers

MOST_DISAGREEMENT = 0.2
"""Past this share of photos with two words in a column, it may be a row for each label."""


@attrs.frozen
class Family:
    name: str
    kind: Kind
    labels: Cells


def read_column(column: Column, photos: Mapping[int, Hashable], reading: Reading) -> Family | Parts:
    """A family or a yes/no word, or else each row's tags. `photos` says which rows are of one."""
    name = as_word(column.name, f"{reading.path}: a column's name")
    name = column.name if column.name in reading.known else name
    known, words = reading.known.get(name), set(reading.known_words.get(name, ()))
    spellings = set(map(tidy, words))
    _warn_of_dropped(column, reading)
    if column.kind == "choice":
        return _choice(name, column, words, reading)
    if column.kind is None and known in ("yes/no", "tag"):
        return _yes_or_no(name, column, reading)

    lists = _lists(column, spellings, reading)
    plural = tags.named_in_plural(name)
    if column.kind == "tag" or (not known and tags.named_for_tags(name)):
        return _tags(column, lists, reading)
    if lists is not None:
        if longest := next((row for row, parts in lists.items() if len(set(parts)) > 1), None):
            if not known:
                return _tags(column, lists, reading)
            raise reading.error(
                longest, f"the cell lists several words, and a photo has one of {name!r}. Keep one."
            )
        column = Column(name, {row: parts[0] if parts else "none" for row, parts in lists.items()})
    if not known:
        taught_tags = {word for word, kind in reading.known.items() if kind == "tag"}
        marked = tags.has_marks(column) or reading.options.separator is not None
        if (plural and marked and lists is None) or column.values <= taught_tags:
            return _tags(column, lists, reading)
        if answers(column.values) is not None or column.values & {"yes", "no", "true", "false"}:
            return _yes_or_no(name, column, reading)
        if _has_row_for_each_label(column, photos, reading, plural=plural):
            return _tags(column, lists, reading)
    if lists is None:
        tags.refuse_several(column, spellings, reading)
    return _choice(name, column, words, reading)


def _warn_of_dropped(column: Column, reading: Reading) -> None:
    if column.dropped and reading.options.missing is None:
        counts = ", ".join(f"{text!r} ({count:,})" for text, count in column.dropped.items())
        reading.warn(
            f"in {column.name!r}, the cells that say {counts} are read as unlabelled. If they are "
            "words, give --missing ''."
        )


def _lists(column: Column, words: set[str], reading: Reading) -> Parts | None:
    try:
        lists = tags.listed_parts(column, words)
    except NotWords as error:
        message = f"{column.name!r} holds nested data, and not words. Leave it out with --ignore."
        raise reading.error(0, message) from error
    for row, items in (lists or {}).items():
        is_flag = [number(item) in (0, 1) or item in ("true", "false") for item in items]
        if len(items) > 2 and all(is_flag):
            raise reading.error(
                row,
                f"{column.cells[row]!r:.60} says yes or no to words that it does not name. Give "
                "each word a column, or list the words themselves.",
            )
    return lists


def _has_row_for_each_label(
    column: Column, photos: Mapping[int, Hashable], reading: Reading, *, plural: bool
) -> bool:
    said: dict[Hashable, dict[str, int]] = defaultdict(dict)
    for row, cell in column.cells.items():
        said[photos[row]].setdefault(cell, row)
    several = [rows for rows in said.values() if len(rows) > 1]
    if len(several) < 2 or len(several) < MOST_DISAGREEMENT * len(said):
        return False
    if plural:
        return True
    (first, _), (second, row), *_ = several[0].items()
    name = shlex.quote(column.name)
    raise reading.error(
        row,
        f"this photo is both {first!r} and {second!r}, and {len(several):,} photos have several "
        f"words in {column.name!r}. If a photo has a row for each of its labels, give --tags "
        f"{name}. If the rows disagree, --choice {name} skips those photos.",
    )


def _word(text: str, row: int, column: Column, reading: Reading) -> str:
    where = f"{reading.path}, row {row}: the cell under {column.name!r}"
    if re.fullmatch(r"#(div/0!|name\?|null!|num!|ref!|value!|spill!|calc!)", text):
        raise reading.error(
            row, f"the cell under {column.name!r} holds the error {text.upper()}. Mend its formula."
        )
    return as_word(text, where)


def _choice(name: str, column: Column, words: set[str], reading: Reading) -> Family:
    spellings = {tidy(word): word for word in words}
    # A spreadsheet may have made 1 of the word 1.0, or 7 of 007.
    by_number = defaultdict(list)
    for word in words:
        by_number[number(word)].append(word)
    plain = plain_numbers(column.values)
    counts = Counter(column.cells.values())
    # A known spelling wins, and then the commonest.
    usual = {_letters(w): w for w in (*sorted(counts, key=counts.__getitem__), *sorted(words))}
    meant = {}
    for cell, row in column.first_rows.items():
        if cell in spellings:
            meant[cell] = spellings[cell]
        elif number(cell) is not None and len(by_number[number(cell)]) == 1:
            meant[cell] = by_number[number(cell)][0]
        else:
            word = plain.get(cell, cell)
            if column.kind is None and (other := usual[_letters(cell)]) != cell:
                reading.warn(f"in {name!r}, {cell!r} is read as {(word := other)!r}.")
            meant[cell] = NONE if word in SAYS_NONE else _word(word, row, column, reading)
            continue
        if meant[cell] != cell and plain.get(cell) != meant[cell] and cell not in spellings:
            reading.warn(f"in {name!r}, {cell!r} is read as the known word {meant[cell]!r}.")
    return Family(name, "choice", {row: meant[cell] for row, cell in column.cells.items()})


def _letters(word: str) -> str:
    """What "dark-red" and "dark red." have in common."""
    if re.search(r"\d", word):
        return word
    return re.sub(r"\b[ -]\b|_", " ", word.rstrip(".,").strip("\"'“”‘’")) or word


def _yes_or_no(name: str, column: Column, reading: Reading) -> Family:
    said = answers(column.values, expected=True) or {}
    for cell, row in column.first_rows.items():
        if cell not in said:
            is_new = name not in reading.known
            flag = f" If its cells are words, give --choice {shlex.quote(name)}." * is_new
            raise reading.error(
                row,
                f"{name!r} is a yes/no column, but this cell says {cell!r:.60}. Write yes or no "
                f"(or none, in a family), or leave it empty.{flag}",
            )
    return Family(name, "yes/no", {n: name if said[c] else NONE for n, c in column.cells.items()})


def _tags(column: Column, lists: Parts | None, reading: Reading) -> Parts:
    if lists is None:
        lists = tags.split_tags(column, reading)
    else:  # Some tools write a list only where there are several, and a person may add a;b.
        typed = {n: c for n, c in column.cells.items() if lists[n] == [c] and re.search("[;|]", c)}
        lists |= tags.split_tags(attrs.evolve(column, cells=typed), reading)
    items = {item: row for row, parts in reversed(lists.items()) for item in parts}
    plain = plain_numbers(items)
    words = {
        item: _word(plain.get(item, item), row, column, reading) for item, row in items.items()
    }
    nothing = SAYS_NONE | ({"nan", "null"} if reading.options.missing is None else set())
    return {row: [words[i] for i in parts if i not in nothing] for row, parts in lists.items()}
