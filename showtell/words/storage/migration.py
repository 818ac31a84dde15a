"""From format 1 to format 2, history included. Format 3 only adds to 2, which it reads as it is.

Format 1 kept `photos` (a name and features), `labels` (a family, with every photo's label) and
`families` (what was fitted). A step of its history held each changed entry whole.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from core import Entry, Memory
from showtell.words.storage.history import HISTORY, Key, Steps, write_step
from showtell.words.storage.records import (
    DECISIONS,
    EXAMPLES,
    FAMILIES,
    FOREIGN,
    VOCABULARY,
    Example,
    read_all,
    stored_format,
)

State: TypeAlias = dict[Key, Entry]
_UNNAMED = ("features", "an image")


def is_format_1(memory: Memory) -> bool:
    """A file in which every step was undone has only its revision left."""
    return stored_format(memory) == 1 or "revision" in memory.names(HISTORY)


def copy_upgraded(memory: Memory, copy: Memory) -> None:
    """Write the present state of a file of format 1 to `copy`, in format 2."""
    for key, entry in _converted(_state(memory)).items():
        copy.write(*key, entry)
    Steps(*_outline(read_all(memory, HISTORY))).write(copy)


def migrate(memory: Memory) -> None:
    """Rewrite a file of format 1. The caller holds a transaction."""
    old, history = _state(memory), read_all(memory, HISTORY)
    memory.shelf(HISTORY).clear()
    for key, (_, entry) in _differences(old, after := _converted(old)):
        memory.remove(*key) if entry is None else memory.write(*key, entry)
    steps = Steps(*_outline(history))
    for number, _ in reversed(steps.undo):
        step = history[str(number)]
        for index, (namespace, name, manifest, names) in enumerate(step.manifest["before"]):
            old.pop((namespace, name), None)
            if manifest is not None:
                arrays = {array: step.arrays[f"{index}/{array}"] for array in names}
                old[namespace, name] = Entry(manifest, arrays)
        before = _converted(old)
        write_step(memory, number, dict(_differences(before, after)))
        after = before
    steps.write(memory)


def _outline(history: Mapping[str, Entry]) -> tuple[int, list[tuple[int, str]]]:
    """The revision, and the steps."""
    steps = [(int(n), e.manifest["description"]) for n, e in history.items() if n != "revision"]
    return history["revision"].manifest["number"] if history else 0, sorted(steps)


def _state(memory: Memory) -> State:
    return {
        (namespace, name): entry
        for namespace in memory.namespaces()
        if namespace != HISTORY
        for name, entry in read_all(memory, namespace).items()
    }


def _converted(old: State) -> State:
    new: State = {}
    labels: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (namespace, name), entry in old.items():
        manifest = dict(entry.manifest)
        if namespace == "labels":
            by_photo, foreign = manifest.pop("by_photo"), manifest.pop("foreign")
            for key, label in (by_photo | dict.fromkeys(foreign, FOREIGN)).items():
                labels[key][name] = label
            counts = dict(sorted(Counter(by_photo.values()).items()))
            new[FAMILIES, name] = Entry({"name": name, **manifest, "counts": counts})
        elif namespace == "families":
            del manifest["order"]
            new[DECISIONS, name] = Entry(manifest, entry.arrays)
        elif namespace == VOCABULARY:
            new[namespace, name] = Entry({**manifest, "format": 2})
        elif namespace != "photos":
            new[namespace, name] = entry
    for key, said in labels.items():
        photo = old["photos", key]
        path = None if photo.manifest["name"] in _UNNAMED else photo.manifest["name"]
        example = Example(hash=key, path=path, features=photo.arrays["features"], labels=said)
        new[EXAMPLES, key] = example.to_entry()
    return new


def _differences(
    before: State, after: State
) -> Iterator[tuple[Key, tuple[Entry | None, Entry | None]]]:
    """Arrays that a step left alone are the same objects in both states."""
    for key in before | after:
        one, other = before.get(key), after.get(key)
        if not (
            one
            and other
            and one.manifest == other.manifest
            and list(map(id, one.arrays.values())) == list(map(id, other.arrays.values()))
        ):
            yield key, (one, other)
