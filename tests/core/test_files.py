import errno

import pytest

from core import ShowtellError
from core.files import check_writable, replacing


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
