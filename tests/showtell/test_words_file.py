"""Whatever happens, the file holds the old state or the new one."""

import itertools
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Entry, Registry
from showtell import ShowtellError, Vocabulary
from showtell_lib.inference import snapshot as wordsfile
from showtell_lib.storage import history
from showtell_lib.storage.learners import open_words
from tests.showtell.swatches import night, swatch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def contents(memory):
    return {
        (namespace, name): entry.encode()
        for namespace in memory.namespaces()
        if namespace != history.HISTORY
        for name, entry in memory.shelf(namespace).items()
    }


def state(vocabulary):
    with open_words(vocabulary.path) as memory:
        return contents(memory), vocabulary.words()


def start(*arguments, before=""):
    code = f"import sys\n{before}\nfrom showtell.cli import main\nsys.exit(main())"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_undo_reverses_each_command_in_turn(words, photos):
    commands = [
        lambda: words.define("warm means red"),
        lambda: words.teach(photos.nights),
        lambda: words.label(photos.taught / "red-left-0.png", "blue"),
        lambda: words.forget("colour", "warm"),
    ]
    states = []
    for command in commands:
        states.append(state(words))
        command()
        assert state(words) != states[-1]
    for earlier in reversed(states):
        words.undo()
        assert state(words) == earlier
    assert words.undo().startswith("teach ")
    assert state(words) == ({}, [])
    with pytest.raises(ShowtellError, match="nothing to undo"):
        words.undo()


@given(st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.integers(0, 3)))))
def test_any_run_of_steps_is_undone_as_far_as_history_goes(steps):
    memory = Registry.installed().memories["ram"].create()
    states = []
    for writes in steps:
        before = contents(memory)
        with history.step(memory, "a step") as journal:
            for name, value in writes:
                if value is None:
                    journal.remove("words", name)
                else:
                    journal.write("words", name, Entry({"n": value}, {"a/b": np.arange(value)}))
        states += [before] if journal.before else []
    for earlier in reversed(states[-history.STEPS_KEPT :]):
        history.undo(memory)
        assert contents(memory) == earlier
    with pytest.raises(ShowtellError):
        history.undo(memory)


def test_forgotten_photos_leave_the_file(words, photos):
    before = state(words)
    words.teach(photos.nights)
    words.forget("light")
    assert state(words) == before


@posix_only
@pytest.mark.parametrize("last_shelf", ["photos", "words", "history"])
def test_a_killed_teach_leaves_the_old_state(words, photos, last_shelf):
    before = state(words)
    die = f"""
import os
from plugins.memories.sqlite import SqliteMemory
write = SqliteMemory.write
def fatal(self, namespace, *rest):
    self._run("PRAGMA cache_size = 1")  # So that the file itself is written to.
    write(self, namespace, *rest)
    if namespace == {last_shelf!r}:
        os.kill(os.getpid(), 9)
SqliteMemory.write = fatal
"""
    process = start("teach", words.path, photos.nights, before=die)
    process.communicate()
    assert process.returncode == -9
    assert state(words) == before
    assert words.teach(photos.nights).changed


@posix_only
def test_a_disk_with_no_room_leaves_the_old_state(words, photos):
    before, size = state(words), words.path.stat().st_size
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    process = start("teach", words.path, photos.nights, before=limit)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert words.path.name in message
    assert "Traceback" not in message
    assert state(words) == before


def test_two_first_writers_at_once_both_land(blank, photos):
    sources = (photos.sheet, photos.nights)
    both = [start("teach", blank.path, source, "--perceiver", "thumbnail") for source in sources]
    messages = [process.communicate()[1] for process in both]
    assert [process.returncode for process in both] == [0, 0], messages
    assert {known.family for known in blank.words()} == {"colour", "side", "light"}


def test_a_reader_never_mixes_two_states(words, monkeypatch):
    load_head, calls = wordsfile.load_head, itertools.count()

    def interrupted(memory):
        if next(calls) == 0:
            Vocabulary(words.path).label(swatch("red", "left", 0), "colour=")
            Vocabulary(words.path).teach({"top": [night("top", s) for s in range(3)]}, none=others)
        return load_head(memory)

    others = [night("bottom", seed) for seed in range(3)]
    monkeypatch.setattr(wordsfile, "load_head", interrupted)
    assert next(words.tag(night("top", 9))).words == ["top"]


def make_foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE notes (text)")


def make_newer_store(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


def make_newer_vocabulary(path):
    with open_words(path) as memory:
        memory.write("vocabulary", "settings", Entry({"format": 2}))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("image,colour\n"), "not a words file"),
        (make_foreign, "not a words file"),
        (make_newer_store, "Upgrade showtell"),
        (make_newer_vocabulary, "Upgrade showtell"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_untouched(showtell, words, photos, spoil, message):
    spoil(words.path)
    before = words.path.read_bytes()
    commands = [["teach", photos.sheet], ["define", "a = red"], ["forget", "red"], ["undo"]]
    for name, *rest in [*commands, ["words"], ["tag", photos.new]]:
        ran = showtell(name, words.path, *rest)
        assert (ran.code, message in ran.err) == (1, True), ran.err
    assert words.path.read_bytes() == before


@pytest.mark.parametrize("flags", [["--set", "perceiver.size=8"], ["--perceiver", "siglip"]])
def test_another_space_is_refused_untouched(showtell, words, photos, flags):
    before = words.path.read_bytes()
    ran = showtell("teach", words.path, photos.nights, *flags)
    assert ran.code == 1
    assert "another feature space" in ran.err
    assert words.path.read_bytes() == before


def test_a_benchmarks_file_is_said_to_have_only_raw_scores(showtell, photos, tmp_path):
    file = tmp_path / "run.words"
    run = ["run", "--learner", "lda", "--task", "photos", "--perceiver", "thumbnail"]
    assert showtell(*run, "--data", photos.sheet, "--memory", file, "--out", tmp_path).code == 0
    tagged = showtell("tag", file, photos.new / "red-left-100.png")
    assert "only raw scores" in tagged.err
    assert "\tred " in tagged.out
    before = file.read_bytes()
    assert "only raw scores" in showtell("teach", file, photos.sheet).err
    assert file.read_bytes() == before


def test_a_file_of_format_1_still_opens_learns_and_undoes(tmp_path):
    """The file was written by version 0.1.0. Never write it again."""
    old = Vocabulary(shutil.copy(Path(__file__).with_name("format-1.words"), tmp_path))
    tagged, stranger = old.tag([swatch("red", "left", 50), night("top", 50)])
    assert tagged.words == ["red", "left", "lucky card"]
    assert stranger.unfamiliar
    old.teach({"blue": [swatch("blue", "left", seed) for seed in range(3)]}, family="colour")
    assert next(old.tag(swatch("blue", "left", 50))).words[0] == "blue"
    old.undo()
    assert old.undo() == "define a lucky card is a red card that is left"
    assert [known.word for known in old.words()] == ["green", "red", "left"]
