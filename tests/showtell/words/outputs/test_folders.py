"""`sort`, which must never harm a photo, or anything that it did not write."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from core import ShowtellError
from showtell import Vocabulary
from showtell.words.outputs import folders
from showtell.words.outputs.folders import folder_name
from showtell.words.outputs.sorted_copies import RECORD
from showtell_lib.sources import read_source
from tests.showtell.scenes import scene, write_scenes
from tests.showtell.swatches import swatch


def tree(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_sort_copies_into_a_folder_for_each_word_and_overwrites_nothing(showtell, words, inbox):
    before, out = tree(inbox), inbox / "sorted"
    (out / "left").mkdir(parents=True)
    (out / "left/x.png").write_bytes(b"mine")
    assert showtell("sort", words.path, inbox, "-o", out).code == 0
    left, right = before["a/x.png"], before["b/x.png"]
    expected = {"red/x.png": left, "red/x-2.png": right, "right/x.png": right}
    expected |= {"left/x.png": b"mine", "left/x-2.png": left, "none/dark.png": before["dark.png"]}
    assert tree(out) == expected
    assert "there already" in showtell("sort", words.path, inbox, "-o", out).err
    assert tree(out) == expected
    assert before.items() <= tree(inbox).items()


def test_sort_links_by_one_family_and_stays_inside_its_folder(words, inbox, tmp_path):
    words.rename("red", "../../up")
    written = words.sort(inbox, tmp_path / "out", family="Colour", link=True)
    assert {path.parent.name for path in written.files} == {"%2E.%2F..%2Fup", "none"}
    assert all(path.resolve().is_relative_to(inbox) for path in written.files)
    assert len(tree(tmp_path / "out")) == 3


def test_sort_does_not_follow_a_link_out_of_its_folder(showtell, words, inbox, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/red").symlink_to(inbox / "b")
    assert "leads out" in showtell("sort", words.path, inbox, "-o", tmp_path / "out").err
    assert len(tree(inbox)) == 3


@given(st.lists(st.text(".%/\\:2ecnulo é😀", min_size=1, max_size=100), min_size=2, unique=True))
def test_each_word_has_a_plain_folder_name_of_its_own(texts):
    names = [folder_name(text) for text in texts]
    assert len({name.lower() for name in names}) == len(texts)
    for name in names:
        assert not set(name) & set("/\\:")
        assert name == name.strip(". ")
        assert name not in ("con", "nul")
        assert len(name.encode()) <= 255


def test_sorting_into_the_photos_own_folder_passes_over_only_the_words_folders(
    words, photos, tmp_path
):
    shutil.copytree(photos.new, (root := tmp_path / "pictures") / "2023")
    for _ in range(2):
        assert words.sort(root, root, family="colour").photos == 6
    assert [len(list((root / name).iterdir())) for name in ("red", "green", "blue")] == [2, 2, 2]


@pytest.mark.parametrize("link", [False, True])
def test_sorting_again_gives_what_a_first_sort_would(words, inbox, tmp_path, link):
    words.sort(inbox, out := inbox / "sorted", link=link)
    words.rename("right", "starboard")
    words.label(inbox / "a/x.png", "blue")
    words.label(inbox / "dark.png", "green")
    written = words.sort(inbox, out, link=link)
    assert sorted(path.relative_to(out).as_posix() for path in written.removed) == [
        *("none/dark.png", "red/x.png", "right/x.png")
    ]
    assert sorted(tree(out)) == [
        *("blue/x.png", "green/dark.png", "left/x.png", "red/x-2.png", "starboard/x.png")
    ]
    assert not (out / "right").exists()
    again = words.sort(inbox, out, link=link)
    assert (again.photos, again.files, again.removed) == (3, [], [])


@pytest.mark.parametrize(
    "event",
    [
        lambda photo, copy: swatch("red", "left", 61).save(copy),
        lambda photo, copy: Path(f"{copy}.xmp").write_text("darktable's edits"),
        lambda photo, copy: photo.unlink(),
        lambda photo, copy: swatch("red", "left", 62).save(photo),
        lambda photo, copy: (copy.parents[1] / RECORD).unlink(),
        lambda photo, copy: (photo.unlink(), photo.symlink_to(copy)),
    ],
    ids=["edited", "given a sidecar", "gone", "overwritten", "unrecorded", "linked to its copy"],
)
def test_a_copy_that_may_be_the_only_one_of_its_kind_stays(words, inbox, event):
    words.sort(inbox / "a", out := inbox / "sorted", family="colour")
    event(inbox / "a/x.png", copy := out / "red/x.png")
    content = copy.read_bytes()
    words.rename("red", "crimson")
    assert words.sort(inbox, out, family="colour").removed == []
    assert copy.read_bytes() == content


def test_a_users_own_file_stays_though_it_is_the_same_photo(words, inbox, tmp_path):
    (mine := tmp_path / "out/red/x.png").parent.mkdir(parents=True)
    shutil.copy(inbox / "a/x.png", mine)
    for word in ("red", "blue"):
        words.label(inbox / "a/x.png", word)
        words.sort(inbox / "a", tmp_path / "out", family="colour")
    assert sorted(tree(tmp_path / "out")) == ["blue/x.png", "red/x.png"]


def test_sorts_by_other_words_keep_each_others_copies(words, blank, inbox, tmp_path):
    sides = ("left", "right")
    blank.teach({f"{s}ward": [swatch("red", s, n) for n in range(5)] for s in sides}, family="way")
    for family, sorter in [("colour", words), ("side", words), (None, blank), ("colour", words)]:
        sorter.sort(inbox / "a", tmp_path / "out", family=family)
    assert sorted(tree(tmp_path / "out")) == ["left/x.png", "leftward/x.png", "red/x.png"]


def namesake(words, family, left, right):
    """Another words file of the same name, which tells the sides apart."""
    (folder := words.path.parent / "elsewhere").mkdir()
    other = Vocabulary(folder / words.path.name, perceiver="captioned")
    sides = {left: "left", right: "right"}
    other.teach(
        {w: [swatch("red", s, n) for n in range(5)] for w, s in sides.items()}, family=family
    )
    return other


def test_words_files_of_one_name_keep_each_others_copies(words, inbox, tmp_path):
    for sorter in (words, namesake(words, "way", "port", "starboard"), words):
        assert sorter.sort(inbox / "a", tmp_path / "out").removed == []
    assert sorted(tree(tmp_path / "out")) == ["left/x.png", "port/x.png", "red/x.png"]


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        None,
        (b"<rdf:li>red<", b"<rdf:li>beach</rdf:li><rdf:li>red<"),
        (b'rdf:about=""', b'rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"'),
    ],
)
def test_a_sidecar_keeps_an_old_copy_only_if_it_was_edited(words, inbox, tmp_path, edit, link):
    words.sort(inbox / "a", out := tmp_path / "out", family="colour", link=link)
    sidecar = words.write_xmp(out).files[0]
    if edit:
        sidecar.write_bytes(sidecar.read_bytes().replace(*edit))
    before = tree(out)
    words.label(inbox / "a/x.png", "blue")
    words.sort(inbox / "a", out, family="colour", link=link)
    assert tree(out) == {"blue/x.png": before["red/x.png"], **(before if edit else {})}


@pytest.mark.parametrize("same_file", [False, True])
def test_two_families_never_share_a_folder(words, inbox, tmp_path, same_file):
    words.sort(inbox, out := tmp_path / "out", family="side")
    other = words if same_file else namesake(words, "way", "right", "left")
    if same_file:
        sides = {"left": "red", "right": "blue"}
        photos = {w: [swatch(c, "left", n) for n in range(80, 85)] for w, c in sides.items()}
        words.teach(photos, family="way")
    before = tree(out), (out / ".showtell-words").read_bytes()
    with pytest.raises(ShowtellError, match="sorted by side, and way needs"):
        other.sort(inbox, out, family="way")
    assert (tree(out), (out / ".showtell-words").read_bytes()) == before


def test_a_renamed_family_keeps_its_folders(words, inbox, tmp_path):
    words.sort(inbox, out := tmp_path / "out")
    words.rename("colour", "hue")
    again = words.sort(inbox, out)
    assert (again.photos, again.files, again.removed) == (3, [], [])


def test_two_sorts_at_once_keep_every_photo(words, tmp_path):
    for card, seeds in [("one", range(200, 240)), ("two", range(300, 340))]:
        (tmp_path / card).mkdir()
        for number, seed in enumerate(seeds):
            swatch("red", "left", seed).save(tmp_path / card / f"{number}.png")
    slow = (
        "import shutil, time; c = shutil.copy2; shutil.copy2 = lambda *a: time.sleep(.03) or c(*a)"
    )
    code = f"{slow}\nfrom showtell.cli import main\nraise SystemExit(main())"
    command = [sys.executable, "-c", code, "sort", words.path, "-o", tmp_path / "out"]
    both = [subprocess.Popen([*command, tmp_path / card]) for card in ("one", "two")]
    assert [process.wait() for process in both] == [0, 0]
    photos = {*tree(tmp_path / "one").values(), *tree(tmp_path / "two").values()}
    assert set(tree(tmp_path / "out").values()) == photos


def test_photos_of_one_name_are_not_compared_with_each_other(words, tmp_path, monkeypatch):
    for seed in range(40):
        (tmp_path / f"in/{seed}").mkdir(parents=True)
        swatch("red", "left", seed % 5).save(tmp_path / f"in/{seed}/x.png", dpi=(seed + 1, 1))
    looks, lexists = [], os.path.lexists
    monkeypatch.setattr(folders.os.path, "lexists", lambda p: looks.append(p) or lexists(p))
    for added in (40, 0):  # The second time, it has no record to go by.
        looks.clear()
        assert len(words.sort(tmp_path / "in", tmp_path / "out", family="side").files) == added
        assert sum(str(path).endswith(".png") for path in looks) == 40
        (tmp_path / "out" / RECORD).unlink()


FIELDS = st.sampled_from(["..", "../inbox/a", "", "/", "red", "x.png", "../x.png", "a\0", 7, None])


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(FIELDS, FIELDS) | st.binary(max_size=8), max_size=5))
def test_a_damaged_record_harms_nothing(words, inbox, lines):
    before, own = tree(inbox), folders._Photo.of(inbox / "a/x.png").identities[0]
    rows = (
        line if isinstance(line, bytes) else json.dumps([*line, own, "", "my.words"]).encode()
        for line in lines
    )
    with tempfile.TemporaryDirectory(dir=inbox.parent) as out:
        Path(out, RECORD).write_bytes(b"\n".join(rows))
        words.sort(inbox / "a", out, family="colour")
        assert (tree(inbox), list(tree(Path(out)))) == (before, ["red/x.png"])


@pytest.fixture
def doubtful(tmp_path, inbox):
    """Words, and a photo that is plainly on the left, but between red and green."""
    words = Vocabulary(tmp_path / "told.words", perceiver="captioned")
    colours = {c: [swatch(c, "left", n) for n in range(8)] for c in ("red", "green")}
    sides = {s: [swatch(c, s, n) for c in colours for n in range(8)] for s in ("left", "right")}
    words.teach(colours, family="colour", strictness=0)
    words.teach(sides, family="side", strictness=0)
    pair = [np.array(swatch(colour, "left", 70), float) for colour in colours]
    blends = [(pair[0] * p + pair[1] * (1 - p)).astype(np.uint8) for p in np.linspace(0, 1, 201)]
    chances = np.array([one.scores["red"] for one in words.tag(blends)])
    Image.fromarray(blends[np.abs(chances - 0.6).argmin()]).save(inbox / "a/mixed.png")
    return words


def test_doubtful_photos_are_set_apart_until_they_are_labelled(showtell, doubtful, inbox, tmp_path):
    def sort(out, *flags):
        assert showtell("sort", doubtful.path, inbox / "a", "-o", tmp_path / out, *flags).code == 0
        return sorted(tree(tmp_path / out))

    assert sort("plain", "--family", "colour") == ["red/mixed.png", "red/x.png"]
    assert sort("side", "--unsure", "--family", "Side") == ["left/mixed.png", "left/x.png"]
    assert sort("all", "--unsure") == ["_unsure/mixed.png", "left/x.png", "red/x.png"]
    doubtful.label(inbox / "a/mixed.png", "left")
    assert sort("all", "--unsure") == ["_unsure/mixed.png", "left/x.png", "red/x.png"]
    doubtful.label(inbox / "a/mixed.png", "green")
    assert sort("all", "--unsure") == [
        "green/mixed.png",
        "left/mixed.png",
        "left/x.png",
        "red/x.png",
    ]


def test_the_doubtful_photos_folder_is_never_taught_back(words, inbox, tmp_path):
    words.rename("left", "_unsure")
    words.sort(inbox, out := tmp_path / "out", family="side", unsure=True)
    assert sorted(tree(out)) == ["%5Funsure/x.png", "_unsure/dark.png", "right/x.png"]
    source = read_source(out, "side")
    assert [photo.image.name for photo in source.photos] == ["x.png", "x.png"]
    assert "Left out the 1 photos" in source.warnings[0]


def test_a_photo_of_objects_is_as_sure_as_its_least_sure_object(tmp_path, monkeypatch):
    words = Vocabulary(tmp_path / "a.words", perceiver="tiles")
    words.teach(write_scenes(tmp_path / "taught", range(6)))
    new = write_scenes(tmp_path / "new", [50]).parent
    scene(51, count=0)[0].save(new / "empty.png")
    (answer,) = words.tag(new / "50.png")
    family_of, lowest = words.snapshot().head.lexicon.family_of, {}
    for one in answer.objects:
        for word in one.words:
            chance = one.scores[word] / one.objectness
            lowest[family_of[word]] = min(chance, lowest.get(family_of[word], 1))
    assert answer.sureness == pytest.approx(lowest, abs=1e-4)
    monkeypatch.setattr(folders.review, "UNSURE", min(lowest.values()) + 0.001)
    words.sort(new, tmp_path / "out", unsure=True)
    assert sorted(tree(tmp_path / "out")) == ["_unsure/50.png", "none/empty.png"]
