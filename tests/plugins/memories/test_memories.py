import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from core import Entry, Registry, ShowtellError
from showtell.words.storage.learners import open_words

NAMES = st.sampled_from(["red", "Red", "'; DROP TABLE entries; --", "../x", "红", "", "a\0b", "1"])
ENTRIES = st.builds(
    Entry,
    st.dictionaries(st.text(max_size=3), st.none() | st.integers() | st.text(), max_size=2),
    st.dictionaries(
        st.sampled_from("abc"),
        arrays.arrays(
            st.sampled_from([np.float32, np.int64, np.bool_]),
            arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
        ).map(np.transpose),
    ),
)
EDITS = st.lists(
    st.tuples(st.sampled_from(["words", "state"]), NAMES, st.none() | ENTRIES), max_size=6
)


class Abandoned(Exception):
    pass


def plain(entry):
    return entry.manifest, {k: (a.dtype, a.shape, a.tobytes()) for k, a in entry.arrays.items()}


def contents(memory):
    return {
        namespace: [(name, plain(entry)) for name, entry in memory.shelf(namespace).items()]
        for namespace in memory.namespaces()
    }


@pytest.mark.parametrize("store", ["ram", "sqlite"])
@given(st.lists(st.tuples(EDITS, st.booleans()), max_size=4))
def test_a_memory_behaves_as_dictionaries_with_transactions(store, blocks):
    model = {"words": {}, "state": {}}
    spec = Registry.installed().memories[store]
    with tempfile.TemporaryDirectory() as folder, spec.create(path=Path(folder) / "w") as memory:
        for edits, abandoned in blocks:
            draft = {namespace: dict(shelf) for namespace, shelf in model.items()}
            with suppress(Abandoned), memory.transaction():
                for namespace, name, entry in edits:
                    if entry is None:
                        memory.remove(namespace, name)
                        draft[namespace].pop(name, None)
                    else:
                        memory.write(namespace, name, entry)
                        draft[namespace][name] = plain(entry)
                if abandoned:
                    raise Abandoned
                model = draft
        assert contents(memory) == {name: list(s.items()) for name, s in model.items() if s}


@pytest.mark.parametrize("store", ["ram", "sqlite"])
def test_an_inner_transaction_fails_alone(store, tmp_path):
    with Registry.installed().memories[store].create(path=tmp_path / "w") as memory:
        with memory.transaction():
            memory.words["kept"] = Entry()
            with suppress(Abandoned), memory.transaction():
                memory.words["lost"] = Entry()
                raise Abandoned
        assert list(memory.words) == ["kept"]


@pytest.fixture
def path(tmp_path):
    with open_words(tmp_path / "a.words", create=True) as memory:
        memory.words["red"] = Entry({"n": 1}, {"w": np.full(64, 7, np.uint8)})
    return tmp_path / "a.words"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def test_the_file_says_what_it_is(path):
    assert execute(path, "PRAGMA application_id") == [(0x7368746C,)]
    assert execute(path, "PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("x"), "not a words file"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "not a words file"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "Upgrade showtell"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"\7" * 64, bytes(64))),
            "checksum",
        ),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_untouched(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ShowtellError, match=message), open_words(path, create=True) as memory:
        memory.words["red"]
    assert path.read_bytes() == before


def test_reading_creates_no_file(tmp_path):
    with pytest.raises(ShowtellError, match="no words file"):
        open_words(tmp_path / "absent.words")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_state(path):
    def fill(memory):
        with memory.transaction():
            del memory.words["red"]
            memory.words["big"] = Entry({}, {"w": np.zeros(1_000_000, np.uint8)})

    with open_words(path) as memory:
        memory._database.execute("PRAGMA max_page_count = 10")
        with pytest.raises(ShowtellError, match="disk is full"):
            fill(memory)
        assert list(memory.words) == ["red"]


def test_a_killed_writer_leaves_the_old_state(path):
    script = """
import os, sys, numpy
from core import Entry
from showtell.words.storage.learners import open_words
with open_words(sys.argv[1]) as memory, memory.transaction():
    del memory.words["red"]
    memory.words["big"] = Entry({}, {"w": numpy.zeros(9_000_000, numpy.uint8)})
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    with open_words(path) as memory:
        assert [(name, entry.manifest) for name, entry in memory.words.items()] == [
            ("red", {"n": 1})
        ]


KILLED_IN_COMMIT = """
import resource, signal, sqlite3, sys, numpy
from core import Entry
from plugins.memories.sqlite import SqliteMemory
path, limit, writer = sys.argv[1], int(sys.argv[2]), sys.argv[3]
if writer == "another program":
    SqliteMemory._changes = lambda self: None
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # It is killed as the file grows past the limit.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
with SqliteMemory(path=path) as memory, memory.transaction():
    memory.words["red"] = Entry({"n": 9})
    memory.words["big"] = Entry({}, {"w": numpy.ones(3_000_000, numpy.uint8)})
"""

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def kill_in_commit(path, limit=100_000, writer="showtell"):
    before = path.read_bytes() if path.exists() else b""
    ran = subprocess.run([sys.executable, "-c", KILLED_IN_COMMIT, path, str(limit), writer])
    assert ran.returncode == -signal.SIGXFSZ
    assert path.read_bytes() != before
    assert Path(f"{path.resolve()}-journal").exists()


def stored(path):
    with open_words(path) as memory:
        return contents(memory)


def changed(path, *numbers):
    with open_words(path, create=True) as memory:
        for number in numbers:
            memory.words["red"] = Entry({"n": number})
    return path


@posix_only
@pytest.mark.parametrize("writer", ["showtell", "another program"])
@pytest.mark.parametrize("backup", ["older", "newer", "sibling", "unrelated", "same"])
def test_a_backup_copied_over_a_killed_commit_is_that_backup(path, tmp_path, backup, writer):
    older = shutil.copy(path, tmp_path / "older")
    changed(shutil.copy(path, tmp_path / "sibling"), 5)
    changed(path, 2)
    changed(shutil.copy(path, tmp_path / "newer"), 6)
    changed(older.with_name("unrelated"), 7, 8)
    shutil.copy(path, tmp_path / "same")
    (link := tmp_path / "link").symlink_to(path)
    kill_in_commit(link, writer=writer)
    shutil.copy(tmp_path / backup, path)
    assert stored(link) == stored(tmp_path / backup)
    assert path.read_bytes() == (tmp_path / backup).read_bytes()


@posix_only
def test_a_backup_copied_over_a_file_killed_as_it_was_made_is_that_backup(path, tmp_path):
    kill_in_commit(new := tmp_path / "new.words", limit=8192)
    shutil.copy(path, new)
    assert stored(new) == stored(path)


@posix_only
@pytest.mark.parametrize("writer", ["showtell", "another program"])
@pytest.mark.parametrize("header_written", [True, False])
def test_a_killed_commit_is_rolled_back_wherever_the_two_files_are_moved(
    path, tmp_path, writer, header_written
):
    before = path.read_bytes()
    kill_in_commit(path, writer=writer)
    # After a power cut, the disk may hold later pages and not the first.
    first = path.read_bytes()[:4096] if header_written else before[:4096]
    (moved := tmp_path / "moved.words").write_bytes(first + path.read_bytes()[4096:])
    shutil.copy(f"{path}-journal", f"{moved}-journal")
    assert [name for name, _ in stored(moved)["words"]] == ["red"]
    assert moved.read_bytes() == before
