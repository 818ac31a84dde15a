"""The rules of the Memory contract."""

from contextlib import suppress

import numpy as np

from core import Entry, Memory, ShowtellError
from core.testing.check import PluginUnderTest, deep_copy, require, require_refusal

ODD_NAMES = ("red", "Red", "red ", "红", "a/b", "a_b", 'it\'s "so"', "100%", ".", "1", "01")


class _Abandoned(BaseException):
    """Like Ctrl-C, it is not an `Exception`."""


def an_entry_comes_back_as_it_was_written(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        memory.write("words", "red", _rich())
        require(_is_rich(memory.read("words", "red")), "Store what `Entry.encode` gives.")
        for absent in (("words", "blue"), ("state", "red")):
            require(memory.read(*absent) is None, f"Reading {absent}, never written, gives None.")


def entries_are_copied_in_and_out(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        memory.write("words", "red", written := _rich())
        for entry in (written, memory.words["red"]):
            entry.manifest["notes"].append("changed")
            with suppress(ValueError):  # A read-only array is as safe as a copy.
                entry.arrays["weight"][...] = 0
        require(_is_rich(memory.words["red"]), "Changing an entry changed the memory.")


def names_keep_the_order_first_written(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        for number, name in enumerate("bcab"):
            memory.words[name] = Entry({"number": number})
        names = memory.names("words")
        require(names == ["b", "c", "a"], f"After writing b, c, a and b, the names are {names}.")
        require(memory.words["b"].manifest == {"number": 3}, "A second write replaces the first.")


def removing_leaves_the_rest_and_no_empty_namespace(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        for namespace in ("words", "state", "base/words"):
            memory.write(namespace, "red", Entry())
        for namespace in ("state", "state", "never used"):
            memory.remove(namespace, "red")
        found = {namespace: memory.names(namespace) for namespace in memory.namespaces()}
        require(
            list(found.items()) == [("base/words", ["red"]), ("words", ["red"])],
            f"It holds {found}. `namespaces` are those that hold anything, sorted.",
        )


def any_text_is_a_name(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        for name in ODD_NAMES:
            memory.words[name] = Entry({"name": name})
        found = [(name, entry.manifest["name"]) for name, entry in memory.words.items()]
        require(
            found == [(name, name) for name in ODD_NAMES],
            f"{ODD_NAMES} came back as {found}. A word is data: never a path, or part of a query.",
        )


def a_failed_transaction_leaves_no_trace(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        memory.words.update(red=_rich(), green=Entry())
        with suppress(_Abandoned), memory.transaction():
            memory.words.update(red=Entry(), blue=Entry())
            memory.remove("words", "green")
            require("blue" in memory.words, "A transaction must see its own writes.")
            raise _Abandoned
        require(
            memory.names("words") == ["red", "green"] and _is_rich(memory.words["red"]),
            "Its writes outlived it. Undo them on any BaseException, as Ctrl-C is one.",
        )


def transactions_nest(plugin: PluginUnderTest) -> None:
    with _open(plugin) as memory:
        with memory.transaction():
            memory.words["outer"] = Entry()
            with suppress(_Abandoned), memory.transaction():
                memory.words["inner"] = Entry()
                raise _Abandoned
        require(memory.names("words") == ["outer"], "An inner failure undoes only its own writes.")
        with suppress(_Abandoned), memory.transaction():
            with memory.transaction():
                memory.words["inner"] = Entry()
            raise _Abandoned
        require(memory.names("words") == ["outer"], "An outer failure undoes the inner writes too.")


def two_memories_share_nothing(plugin: PluginUnderTest) -> None:
    with _open(plugin) as first, _open(plugin, "other") as second:
        first.words["red"] = Entry()
        require(not second.namespaces(), "A new memory holds another's entries.")


def a_persistent_memory_can_be_opened_again(plugin: PluginUnderTest) -> None:
    if plugin.spec.persistent:
        with _open(plugin) as memory, memory.transaction():
            memory.words.update(red=_rich(), blue=Entry())
        with _open(plugin, create=False) as memory:
            require(
                memory.names("words") == ["red", "blue"] and _is_rich(memory.words["red"]),
                "Its entries did not outlast closing it. Keep them at `self.path`.",
            )


def a_missing_file_is_refused_and_not_created(plugin: PluginUnderTest) -> None:
    def read() -> None:
        with _open(plugin, create=False) as memory:
            memory.namespaces()

    if plugin.spec.persistent:
        require_refusal(read, ShowtellError, "With `create` off, raise a ShowtellError.")
        require(not any(plugin.folder.iterdir()), "With `create` off, it left a file behind.")


def _open(plugin: PluginUnderTest, name: str = "memory", *, create: bool = True) -> Memory:
    path = plugin.folder / name if plugin.spec.persistent else None
    memory: Memory = plugin.create(path=path, create=create)
    return memory


def _rich() -> Entry:
    return Entry(
        {"notes": ["红", None, True, 0.1, {"count": 2**40}]},
        {
            "weight": np.arange(1, 7, dtype=np.float32).reshape(2, 3).T,
            "exact": np.array(1 / 3),
            "flags": np.array([True, False]),
            "none": np.empty((0, 4), np.int64),
        },
    )


def _is_rich(entry: Entry | None) -> bool:
    return deep_copy(entry) == deep_copy(_rich())
