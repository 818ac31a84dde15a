"""Copying one revision of a words file: whole, or with only what someone else needs."""

from collections.abc import Iterator
from pathlib import Path

import attrs
from more_itertools import chunked

from core import Entry, Memory, Progress, ShowtellError, UsageError
from core.files import check_writable, replacing, set_aside
from showtell.words.storage import records
from showtell.words.storage.history import Key
from showtell.words.storage.learners import open_words
from showtell.words.storage.words_file import current

SHARED = frozenset(
    {"words", records.VOCABULARY, records.EXAMPLES, records.FAMILIES, records.DEFINITIONS}
    | {records.DECISIONS, records.STATISTICS, records.SCENES, records.DETECTOR}
)
"""The namespaces that are handed on, besides a learner's own. Any other stays behind."""
ENTRIES_AT_ONCE = 200
"""A transaction is held in memory until it ends."""


def copy_words(source: Path, path: Path, *, to_share: bool, progress: Progress) -> None:
    """Every entry is checked as it is read. An earlier words file at `path` is kept beside it."""
    check_writable(path)
    with open_words(source) as memory:
        _check_replaceable(path, source)
        with replacing(target := path.resolve()) as scratch:
            with open_words(scratch, create=True) as copy, memory.reading():
                entries = _to_share(memory) if to_share else _entries(memory, memory.namespaces())
                for some in chunked(entries, ENTRIES_AT_ONCE):
                    with copy.transaction():
                        for key, entry in some:
                            copy.write(*key, entry)
            if target.exists():
                progress.note(f"The earlier {path} is kept as {set_aside(target)}.")


def _check_replaceable(path: Path, source: Path) -> None:
    if not path.exists():
        return
    if path.samefile(source):
        raise UsageError(f"{path} is the words file. Name another file to write to.")
    try:
        open_words(path).close()  # Which rolls back a killed commit, so that what is kept is whole.
    except ShowtellError:
        if path.suffix != source.suffix:  # Otherwise it is the damaged file that is being restored.
            raise


def _entries(memory: Memory, namespaces: list[str]) -> Iterator[tuple[Key, Entry]]:
    for namespace in namespaces:
        for name in memory.names(namespace):
            yield (namespace, name), records.read_all(memory, namespace, [name])[name]


def _to_share(stored: Memory) -> Iterator[tuple[Key, Entry]]:
    with current(stored) as memory:
        namespaces = memory.namespaces()
        if records.read_space(memory):  # A benchmark's file has nothing but its learner's state.
            own = _learners_namespaces(memory)
            namespaces = [n for n in namespaces if n.partition("/")[0] in SHARED or n in own]
        elif not memory.words:
            return
        for key, entry in _entries(memory, namespaces):
            if key[0] == records.EXAMPLES:
                entry = attrs.evolve(entry, manifest={**entry.manifest, "path": None})
            yield key, entry


def _learners_namespaces(memory: Memory) -> list[str]:
    """Where it keeps what its words share. That outlives them, and then comes of removed photos."""
    owner = memory.read(records.SHARED_STATE, "owner")
    used = [attrs.asdict(one.learner) for one in records.read_families(memory).values()]
    if owner is None or owner.manifest["learner"] not in used:
        return []
    return [records.SHARED_STATE, *owner.manifest["shelves"]]
