"""A photo that has not changed is not read again, and one that has is noticed."""

import json
import ntpath
import os
import re
import shutil
import time
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from core import Progress, files
from core.files import cache_folder, write_whole
from core.hashing import content_key
from showtell_lib.features import FeatureCache, cleaning, file_index
from tests.showtell.swatches import Thumbnail, swatch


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


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_prune_drops_only_what_no_file_holds_any_longer(library, monkeypatch, platform):
    monkeypatch.setattr(file_index, "sys", SimpleNamespace(platform=platform))
    cache, paths = FeatureCache(Thumbnail(), "thumbnail"), sorted(library.glob("more-*"))
    kept, touched, edited, seen_edited, gone = paths = paths[:5]
    keys = [*map(content_key, paths), content_key("a text")]
    cache.perceive([*paths, twin := shutil.copy(kept, library / "twin.bmp")])
    cache.save({keys[-1]: cache.perceive([kept])[0]})
    touched.touch()
    for seed, path in enumerate((edited, seen_edited)):
        swatch("red", "left", 900 + seed).save(path)
    cache.perceive([seen_edited])
    gone.unlink()
    twin.unlink()
    cleaning.prune(Progress())
    keys.append(content_key(seen_edited))
    assert [key in cache.load(keys) for key in keys] == [1, 1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("given", ["C:/photos/a.jpg", "a.jpg", "/photos/a.jpg"])
def test_a_windows_path_is_noted_as_the_place_that_it_names(monkeypatch, given):
    monkeypatch.setattr(file_index, "os", SimpleNamespace(path=ntpath, fsencode=os.fsencode))
    assert file_index._place(PureWindowsPath(given), "C:\\photos") == b"C:\\photos\\a.jpg"


def test_clear_takes_the_readers_answers_and_the_warm_starts(showtell, library):
    ours = [f"reader/0a/{'b' * 30}", f"warm-starts/roberta-c-{'c' * 16}.safetensors"]
    for name in (*ours, "reader/0a/notes.txt"):
        write_whole(cache_folder(name), b"content")
    assert showtell("cache", "--clear").code == 0
    assert [path.name for path in cache_folder().rglob("*") if path.is_file()] == ["notes.txt"]


def test_every_folder_of_the_cache_is_in_a_part_but_for_the_users_consent():
    root = Path(files.__file__).parents[1]
    packages = ("benchmarks", "core", "exports", "plugins", "showtell", "showtell_lib")
    code = "".join(path.read_text("utf-8") for p in packages for path in (root / p).rglob("*.py"))
    cleared = {name.partition("/")[0] for names in cleaning.PARTS.values() for name in names}
    assert set(re.findall(r'cache_folder\("([^"]+)"', code)) - cleared == {"trusted"}
