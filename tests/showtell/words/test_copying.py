"""`copy`: a backup is the whole file, and a copy to share gives nothing else away."""

import shutil
import sqlite3

import pytest

from core import Entry
from core.hashing import content_key
from showtell import Vocabulary
from showtell.words.storage.learners import open_words
from tests.showtell.scenes import write_scenes
from tests.showtell.swatches import swatch
from tests.showtell.words.test_words_file import FORMAT_1, state


def answers(words, photos):
    return [(one.words, one.scores, one.labelled) for one in words.tag([photos.new, photos.taught])]


def test_a_backup_has_the_words_and_their_history(showtell, words, tmp_path):
    before = state(words)
    words.define("warm means red")
    ran = showtell("copy", words.path, "-o", path := tmp_path / "backups/a.words")
    assert (ran.code, ran.lines) == (0, [str(path)])
    assert state(backup := Vocabulary(path)) == state(words)
    assert backup.undo() == "define warm means red"
    assert state(backup) == before


@pytest.mark.parametrize("learner", [None, "centroids"])
def test_a_copy_to_share_answers_alike_without_paths_or_removed_photos(
    words, photos, tmp_path, learner
):
    swatch("red", "left", 77).save(secret := tmp_path / "secret.png")
    words.teach(learner=learner, strictness=0.5)
    words.label(secret, "red")
    words.define("warm means red")
    words.unlabel(secret)
    with open_words(words.path) as memory:
        memory.write("unheard of", "note", Entry({"text": "private"}))
    traces = [
        *(text.encode() for text in (content_key(secret), "secret", "red-left-0", "private")),
        str(photos.taught.parent).encode(),
        words.embed(secret).features.tobytes(),
    ]
    words.copy(path := tmp_path / "shared.words", to_share=True)
    assert all(trace in words.path.read_bytes() for trace in traces)
    assert not any(trace in path.read_bytes() for trace in traces)
    shared = Vocabulary(path)
    assert answers(shared, photos) == answers(words, photos)
    assert shared.history().undo == []
    for each in (words, shared):
        each.label(secret, "blue")
    assert answers(shared, photos) == answers(words, photos)


def test_what_a_learner_kept_of_a_forgotten_family_is_not_shared(words, photos, tmp_path):
    words.teach(photos.nights, learner="centroids")
    words.forget("light")
    words.copy(tmp_path / "shared.words", to_share=True)
    with open_words(words.path) as own, open_words(tmp_path / "shared.words") as shared:
        assert (list(own.state), list(shared.state)) == (["mean"], [])


@pytest.mark.parametrize("to_share", [False, True])
def test_a_file_of_format_1_is_copied_and_left_as_it_is(tmp_path, photos, to_share):
    old = Vocabulary(shutil.copy(FORMAT_1, tmp_path))
    old.copy(path := tmp_path / "copy.words", to_share=to_share)
    assert old.path.read_bytes() == FORMAT_1.read_bytes()
    assert answers(Vocabulary(path), photos) == answers(old, photos)
    assert Vocabulary(path).history().undo == ([] if to_share else old.history().undo)


@pytest.mark.parametrize("damaged", [False, True])
def test_restoring_keeps_the_file_that_was_there(showtell, words, tmp_path, damaged):
    words.copy(backup := tmp_path / "backup.words")
    words.forget("side")
    words.path.write_bytes(there := words.path.read_bytes()[: 5000 if damaged else None])
    assert "my.old1.words" in showtell("copy", backup, "-o", words.path).err
    assert state(words) == state(Vocabulary(backup))
    assert (tmp_path / "my.old1.words").read_bytes() == there


def test_a_slip_or_a_damaged_file_writes_nothing(showtell, words, tmp_path):
    (sheet := tmp_path / "labels.csv").write_text("image,colour\n")
    damaged = words.path.read_bytes().replace(b"red-left-0", b"red-left-9")
    (tmp_path / "damaged.words").write_bytes(damaged)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for source, output, message in [
        (words.path, words.path, "is the words file"),
        (words.path, sheet, "not a words file"),
        (words.path, tmp_path, "is a folder"),
        (tmp_path / "absent.words", words.path, "no words file"),
        (tmp_path / "damaged.words", words.path, "is damaged"),
    ]:
        ran = showtell("copy", source, "-o", output)
        assert (bool(ran.code), message in ran.err) == (True, True), ran.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_copy_with_no_room_leaves_the_earlier_one(showtell, words, tmp_path, monkeypatch):
    words.copy(backup := tmp_path / "out/backup.words")
    before, connect = backup.read_bytes(), sqlite3.connect

    def cramped(path, **options):
        database = connect(path, **options)
        database.execute(f"PRAGMA max_page_count = {6 if '.partial' in path.name else 9999}")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    assert f"disk is full, so {backup.parent} " in showtell("copy", words.path, "-o", backup).err
    assert [path.read_bytes() for path in backup.parent.iterdir()] == [before]


def test_a_shared_file_of_objects_finds_the_same_without_a_removed_scene(tmp_path):
    words = Vocabulary(tmp_path / "a.words", perceiver="tiles")
    words.teach(write_scenes(taught := tmp_path / "taught", range(6)))
    words.unlabel(removed := taught / "0.png")
    words.copy(path := tmp_path / "shared.words", to_share=True)
    assert content_key(removed).encode() not in path.read_bytes()
    own, shared = ([one.objects for one in w.detect(taught)] for w in (words, Vocabulary(path)))
    assert all(own[:6])
    assert shared == own
