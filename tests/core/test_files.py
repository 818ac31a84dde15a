import errno
import subprocess
import sys

import pytest

from core import ShowtellError, files
from core.files import check_writable, replacing, write_whole


def test_a_full_disk_leaves_the_old_file_and_one_message(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")

    def write_until_full():
        with replacing(path) as scratch:
            scratch.write_text("ne")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ShowtellError, match=r"disk is full, so .*kept\.txt"):
        write_until_full()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_place_that_cannot_be_written_is_refused_beforehand(tmp_path):
    (tmp_path / "file").touch()
    check_writable(tmp_path / "new" / "deep" / "out.json")
    assert not (tmp_path / "new").exists()
    with pytest.raises(ShowtellError, match="is not a folder"):
        check_writable(tmp_path / "file" / "out.json")
    with pytest.raises(ShowtellError, match="it is a folder"):
        check_writable(tmp_path)


WRITE = """
import os, sys
from pathlib import Path
from core.files import replacing
with replacing(Path(sys.argv[1])) as scratch:
    scratch.write_text("theirs")
    if sys.argv[2] == "killed":
        os._exit(9)
"""


def test_a_later_write_removes_a_killed_ones_scratch_file_and_not_a_live_ones(tmp_path):
    (tmp_path / ".notes.partial.txt").write_text("mine")
    with replacing(tmp_path / "slow.txt") as scratch:
        scratch.write_text("live")
        for fate, code, count in [("killed", 9, 3), ("finished", 0, 3)]:
            ran = subprocess.run([sys.executable, "-c", WRITE, tmp_path / "a.txt", fate])
            assert (ran.returncode, len(list(tmp_path.iterdir()))) == (code, count)
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == {".notes.partial.txt": "mine", "a.txt": "theirs", "slow.txt": "live"}


@pytest.mark.parametrize(("seconds", "stays"), [(3600, True), (-1, False)])
def test_another_computers_scratch_file_goes_only_when_it_is_old(
    tmp_path, monkeypatch, seconds, stays
):
    (theirs := tmp_path / ".00000000-999999999-0123456789ab.partial.txt").touch()
    monkeypatch.setattr(files, "ABANDONED_AFTER", seconds)
    write_whole(tmp_path / "a.txt", b"")
    assert theirs.exists() == stays
