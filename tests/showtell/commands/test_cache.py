"""A photo that has not changed is not read again, and one that has is noticed."""

import json
import os
import shutil
import time

import pytest

from core import files
from core.files import cache_folder
from showtell_lib.features import file_index
from tests.showtell.swatches import swatch


@pytest.fixture
def library(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOWTELL_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(photos.taught, tmp_path / "library")
    for seed in range(200, 300):
        swatch("blue", "left", seed).save(folder / f"more-{seed}.bmp")
    time.sleep(files.TICKS[0] * 1.5 / 1e9)
    return folder


@pytest.fixture
def read(monkeypatch):
    names, content_key = [], file_index.content_key
    monkeypatch.setattr(file_index, "content_key", lambda f: names.append(f.name) or content_key(f))
    return names


def test_only_a_changed_photo_is_read_again_even_with_its_time_put_back(words, library, read):
    first = [(one.photo, one.words, one.scores) for one in words.tag(library)]
    assert len(read) == 130
    assert [(one.photo, one.words, one.scores) for one in words.tag(library)] == first
    assert len(read) == 130
    before = (edited := library / "more-250.bmp").stat()
    swatch("red", "right", 0).save(edited)
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert edited.stat().st_size == before.st_size
    again = {one.photo: one.words for one in words.tag(library)}
    assert read[130:] == [edited.name]
    assert again == {photo: said for photo, said, _ in first} | {edited: ["red", "right"]}


def test_a_file_is_not_trusted_while_a_write_could_leave_its_times_as_they_are(
    words, library, read, monkeypatch
):
    monkeypatch.setattr(files, "TICKS", (10**12, 10**12))
    for _ in range(2):
        next(words.tag(library / "more-250.bmp"))
    assert len(read) == 2


def test_cache_prunes_the_photos_that_are_gone_and_clears_only_its_own(
    showtell, words, library, read
):
    list(words.tag(library))
    mine = [cache_folder(name) for name in ("a.txt", "files/a.txt", "features/a.sqlite")]
    for path in mine:
        path.write_text("mine")

    def size(*flags):
        return json.loads(showtell("cache", "--json", *flags).out)["parts"]["features"]

    whole = size()
    for path in library.glob("more-*"):
        path.unlink()
    assert 0 < size("--prune") < whole
    list(words.tag(library))
    assert len(read) == 130
    assert size("--clear", "engines") > 0
    assert size("--clear") == 0
    assert sorted(path for path in cache_folder().rglob("*") if path.is_file()) == sorted(mine)
