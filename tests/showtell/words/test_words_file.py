"""Whatever happens, the file holds the old state or the new one."""

import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Entry, Registry
from showtell import ShowtellError, Vocabulary
from showtell.words.storage import history, records
from showtell.words.storage.learners import open_words
from tests.showtell.swatches import night, swatch

FORMAT_1 = Path(__file__).with_name("format-1.words")
"""Written by version 0.1.0. Never write it again."""

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

KILL = """
import os
from plugins.memories.sqlite import SqliteMemory
write, count = SqliteMemory.write, 0
def fatal(self, namespace, *rest):
    global count
    count += 1
    write(self, namespace, *rest)
    if {}:
        os.kill(os.getpid(), 9)
SqliteMemory.write = fatal
"""


def contents(memory):
    return {
        (namespace, name): entry.encode()
        for namespace in memory.namespaces()
        if not history.is_history(namespace)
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


TEXTS = st.lists(st.sampled_from(["a", ", ", "b, c", '"', "é"]), max_size=4)


@given(st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.none() | TEXTS))))
def test_any_run_of_steps_is_undone_as_far_as_history_goes_and_redone(steps):
    memory = Registry.installed().memories["ram"].create()
    states = [contents(memory)]
    for writes in steps:
        with history.step(memory, "a step") as journal:
            for name, value in writes:
                if value is None:
                    journal.remove("words", name)
                else:
                    arrays = {"a/b": np.arange(len(value)), "same": np.ones(2)}
                    journal.write("words", name, Entry({"n": value}, arrays))
        states += [contents(memory)] if journal.before else []
    states = states[-history.STEPS_KEPT - 1 :]
    for direction, expected in (("undo", states[-2::-1]), ("redo", states[1:])):
        for wanted in expected:
            history.travel(memory, direction)
            assert contents(memory) == wanted
        with pytest.raises(ShowtellError, match=f"nothing to {direction}"):
            history.travel(memory, direction)


def test_a_new_change_leaves_nothing_to_redo(showtell, words):
    words.define("warm means red")
    words.undo()
    assert showtell("redo", words.path).out == "Redid: define warm means red\n"
    words.undo()
    words.define("cold means blue")
    assert "nothing to redo" in showtell("redo", words.path).err


@pytest.mark.parametrize(
    ("where", "message", "defined"),
    [
        ("showtell.vocabulary.save", "was not changed", False),
        ("showtell.vocabulary.KnownWord", "The change was saved: define warm means red", True),
    ],
)
def test_ctrl_c_says_whether_the_change_was_saved(
    showtell, words, monkeypatch, where, message, defined
):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(where, interrupt)
    ran = showtell("define", words.path, "warm means red")
    assert (ran.code, message in ran.err) == (130, True), ran.err
    assert ("warm" in [known.word for known in words.words()]) == defined


def test_forgotten_photos_leave_the_file(words, photos):
    before = state(words)
    words.teach(photos.nights)
    words.forget("light")
    assert state(words) == before


@posix_only
@pytest.mark.parametrize("last_shelf", ["examples", "words", "history"])
def test_a_killed_teach_leaves_the_old_state(words, photos, last_shelf):
    before = state(words)
    die = KILL.format(f"namespace == {last_shelf!r}")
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


def test_threads_that_share_a_snapshot_get_its_answers_while_another_process_teaches(words, photos):
    snapshot, features = words.snapshot(), words.embed([photos.new, photos.nights]).features
    alone = snapshot.predict(features)
    teaching = start("teach", words.path, photos.nights)

    def agrees(_):
        same = True
        while same and teaching.poll() is None:
            mine = snapshot.predict(features)
            same = (mine.scores == alone.scores).all() and (mine.present == alone.present).all()
            time.sleep(0.02)
        return same

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(8)))
    teaching.communicate()
    assert snapshot.words == ["blue", "green", "red", "left", "right"]
    assert len(words.snapshot().words) == 7
    assert words.snapshot().revision == snapshot.revision + 1


def test_a_writer_waits_for_a_reader_so_that_no_states_are_mixed(words, monkeypatch):
    read_head = records.read_head
    writer = threading.Thread(target=Vocabulary(words.path).forget, args=["side"])

    def interrupted(memory):
        monkeypatch.undo()
        writer.start()
        writer.join(0.5)
        return read_head(memory)

    monkeypatch.setattr(records, "read_head", interrupted)
    assert next(words.tag(swatch("red", "left", 9))).words == ["red", "left"]
    writer.join()
    assert next(words.tag(swatch("red", "left", 9))).words == ["red"]


@pytest.mark.parametrize("old", [False, True])
def test_a_flipped_bit_in_a_name_gives_the_same_answers_or_a_refusal(words, old):
    if old:
        shutil.copy(FORMAT_1, words.path)
    whole, features = words.path.read_bytes(), words.embed(swatch("red", "left", 50)).features

    def answers():
        (tagged,) = Vocabulary(words.path).tag(features)
        return tagged.words, tagged.scores

    expected, refusals = answers(), 0
    places = [found.start() for found in re.finditer(b"green|words|families", whole)]
    for number, place in enumerate(places):
        flipped = bytearray(whole)
        flipped[place + number % 5] ^= 1 << number % 8
        words.path.write_bytes(flipped)
        try:
            assert answers() == expected
        except ShowtellError:
            refusals += 1
    assert refusals


def make_foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE notes (text)")


def make_newer_store(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")


def make_newer_vocabulary(path):
    with open_words(path) as memory:
        memory.write("vocabulary", "settings", Entry({"format": 4}))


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
    old = Vocabulary(shutil.copy(FORMAT_1, tmp_path))
    tagged, stranger = old.tag([swatch("red", "left", 50), night("top", 50)])
    assert tagged.words == ["red", "left", "lucky card"]
    assert stranger.unfamiliar
    assert old.path.read_bytes() == FORMAT_1.read_bytes()
    old.teach({"blue": [swatch("blue", "left", seed) for seed in range(3)]}, family="colour")
    assert next(old.tag(swatch("blue", "left", 50))).words[0] == "blue"
    old.undo()
    assert old.undo() == "define a lucky card is a red card that is left"
    assert [known.word for known in old.words()] == ["green", "red", "left"]


@posix_only
@pytest.mark.parametrize("writes", [1, 12])
def test_a_killed_migration_leaves_format_1_whole(tmp_path, writes):
    old = Vocabulary(shutil.copy(FORMAT_1, tmp_path))
    process = start("forget", old.path, "lucky card", before=KILL.format(f"count == {writes}"))
    process.communicate()
    assert process.returncode == -9
    assert [known.word for known in old.words()] == ["green", "red", "left", "lucky card"]
    assert old.path.read_bytes() == FORMAT_1.read_bytes()
