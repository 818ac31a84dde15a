import os
import sys

import pytest

from showtell_lib.sources import find_images
from showtell_lib.sources.photo_files import walking
from tests.showtell_lib.sources.arranging import touch


def test_images_are_found_in_order_past_hidden_files_and_documents(tmp_path):
    touch(
        tmp_path,
        "b/2.HEIC",
        "a.Jpg",
        "b/._2.HEIC",
        ".trash/3.png",
        "__MACOSX/4.png",
        "jpg",
        "c.pdf",
    )
    assert list(find_images(tmp_path)) == [tmp_path / "a.Jpg", tmp_path / "b/2.HEIC"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_a_loop_is_walked_once_and_a_pipe_or_a_dead_link_is_named(tmp_path):
    touch(tmp_path, "a/1.png")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "dead.png").symlink_to("gone.png")
    os.mkfifo(tmp_path / "pipe.png")
    photo, dead, pipe = find_images(tmp_path)
    assert photo == tmp_path / "a/1.png"
    assert (dead.reason, pipe.reason) == ("no such file or folder", "not an ordinary file")


def test_nesting_past_the_limit_is_named(tmp_path):
    deepest = "d/" * walking.DEEPEST_FOLDER
    photo, beyond = find_images(touch(tmp_path, f"{deepest}a.png", f"{deepest}d/b.png"))
    assert photo.name == "a.png"
    assert "more than 64 folders deep" in beyond.reason


def test_only_the_originals_in_a_photo_managers_library_are_photos(tmp_path):
    library = tmp_path / "Mine.photoslibrary"
    touch(library, "originals/0/a.heic", "resources/derivatives/masters/a_4.jpeg", "private/b.jpg")
    for folder in (tmp_path, library):
        assert list(find_images(folder)) == [library / "originals/0/a.heic"]
