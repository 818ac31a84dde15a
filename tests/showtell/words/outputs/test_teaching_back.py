"""Every output that can be taught gives a new words file the labels that it was written from."""

import itertools
import json
import shutil
import tempfile
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from core import Progress, ShowtellError
from showtell import ReadOptions, Vocabulary
from showtell.cli import main
from showtell.words.storage.learners import open_words
from showtell.words.storage.records import SCENES, read_labels
from showtell.words.storage.scenes import Scene
from showtell.words.training.options import TeachOptions
from showtell.words.training.teach import teach
from showtell_lib.sources import NONE, Photo, Source, read_source
from tests.showtell.scenes import scene
from tests.showtell_lib.sources.arranging import touch
from tests.showtell_lib.sources.sheets.test_writing import WORDS

NAMES = WORDS | st.sampled_from(
    [
        *(
            "n/a",
            "a%2fb",
            "50%",
            "con",
            ".a",
            "a.",
            "#recycle",
            "_unsure",
            "images",
            "test",
            "é" * 100,
        ),
        *("not a", "a", "x1", "y1", "partly boxed", "no object", "taught from", "as guessed"),
        *("checked (x)", "rotation", "source", "width", "difficult", "path"),
    ]
)
FILES = ["a.png", "b/a.png", "=c, d.png", "e%20f.png", "é #1.png", "g.PNG"]
PLACES = st.sampled_from([".", "photos", "out", "out/annotations"])
SHEETS = st.sampled_from(["s.csv", "s.tsv", "s.xlsx"])
SQUARES = [(2.0, 2.0, 38.0, 38.0), (82.5, 2.0, 118.25, 38.0), (42.0, 42.0, 78.0, 78.0)]
quick = settings(max_examples=12)


@st.composite
def families(draw):
    """By name, a family's words, or None for a yes/no word. Two families may share a word."""
    names = draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))
    words = st.lists(NAMES.filter(lambda w: w not in names), min_size=2, max_size=2, unique=True)
    return {name: draw(st.none() | words) for name in names}


def labels_of(vocabulary, at):
    """Every word has its turn, and so has none."""
    options = {name: [*(words or [name, name]), NONE] for name, words in vocabulary.items()}
    return {name: own[(at + n * (at // 3)) % 3] for n, (name, own) in enumerate(options.items())}


def opened(path, objects):
    perceiver = "tiles" if objects else "captioned"
    options = {"text": True} if objects else {}
    return Vocabulary(path, perceiver=perceiver, perceiver_settings=options, progress=Progress())


@contextmanager
def taught(vocabulary, *, objects=False):
    """The taught words, and a new file, in a folder that is the current one."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = []
        for at, path in enumerate(Path("photos", name) for name in FILES):
            path.parent.mkdir(parents=True, exist_ok=True)
            noise = np.random.default_rng(at).integers(0, 256, (16, 16, 3), np.uint8)
            (scene(at)[0] if objects else Image.fromarray(noise)).save(path)
            for n, box in enumerate(SQUARES if objects else [None]):
                rows.append(Photo(path, labels_of(vocabulary, at + n), box=box))
        kinds = {name: "choice" if words else "yes/no" for name, words in vocabulary.items()}
        words, source = opened("a.words", objects), Source(kinds, rows, has_boxes=objects)
        teach(words._file, source, TeachOptions(), words.extractor, "")
        Path("out/annotations").mkdir(parents=True)
        yield words, opened("b.words", objects)


def said(words):
    return {one.id: one.labels for one in words.photos()}


def scenes(words):
    """What only the file shows: the boxes that hold no object, and how each photo was boxed."""
    with open_words(words.path) as memory:
        labels = (one for own in read_labels(memory).values() for one in own)
        kept = {key: Scene.from_entry(entry) for key, entry in memory.shelf(SCENES).items()}
        rejected = {one.id for one in labels if set(one.said.values()) == {" "}}
    return rejected, {key: (one.whole, one.vague.tolist()) for key, one in kept.items()}


@quick
@given(families(), PLACES, SHEETS, st.booleans())
def test_the_sheet_of_labels_even_if_it_is_moved(vocabulary, place, name, moved):
    with taught(vocabulary) as (words, new):
        words.write_labels(sheet := Path(place, name))
        new.teach(shutil.move(sheet, touch(Path("far/away"), "x")) if moved else sheet)
        assert said(new) == said(words)


@quick
@given(families(), PLACES, SHEETS)
def test_the_sheet_of_boxes_with_crowds_rejected_boxes_and_partly_boxed_photos(
    vocabulary, place, name
):
    with taught(vocabulary, objects=True) as (words, new):
        kinds = {name: family.kind for name, family in words.families().items()}
        for seed in (7, 8, 9):
            scene(seed, count=4 * (seed < 9))[0].save(f"photos/{seed}.png")
        rows = [
            Photo(Path("photos/7.png"), labels_of(vocabulary, 0), box=SQUARES[0], partial=True),
            Photo(Path("photos/8.png"), labels_of(vocabulary, 1), box=SQUARES[0]),
            Photo(Path("photos/8.png"), {}, box=SQUARES[1]),
            Photo(Path("photos/9.png"), {}),
        ]
        source = Source(kinds, rows, has_boxes=True)
        teach(words._file, source, TeachOptions(), words.extractor, "")
        words.label("photos/8.png", "none", box=SQUARES[2])
        words.write_labels(sheet := Path(place, name))
        new.teach(sheet)
        assert said(new) == said(words)
        assert scenes(new) == scenes(words)
        assert sum(not whole for whole, _ in scenes(new)[1].values()) == 1


@quick
@given(families(), PLACES)
def test_coco_with_several_families(vocabulary, place):
    with taught(vocabulary, objects=True) as (words, new):
        with Path(place, "found.json").open("w", encoding="utf-8") as file, redirect_stdout(file):
            assert main(["detect", "a.words", "photos", "--format=coco", "--threshold=1"]) == 0
        new.teach(file.name)
        rejected, _ = scenes(words)
        assert said(new) == {key: own for key, own in said(words).items() if key not in rejected}


@quick
@given(families(), PLACES, st.booleans())
def test_sorted_folders_even_if_they_are_moved(vocabulary, place, link):
    with taught(vocabulary) as (words, new):
        words.sort("photos", folder := Path(place, "sorted"), link=link)
        new.teach(folder.rename("moved"))
        assert said(new) == said(words)


@quick
@given(families(), PLACES, SHEETS)
def test_a_review_sheet_whose_rows_are_all_checked(vocabulary, place, name):
    with taught(vocabulary) as (words, new):
        words.review("photos", sheet := Path(place, name))
        before = said(words)
        for file in (new, words):
            file.teach(sheet, read=ReadOptions(all_checked=True))
            assert said(file) == before


def test_a_partly_boxed_photo_keeps_its_other_boxes(tmp_path):
    with taught({"colour": ["red", "blue"]}, objects=True) as (words, _):
        before, text = said(words), "image,colour,x0,y0,x1,y1,partly boxed\n{}"
        Path("s.csv").write_text(text.format("photos/a.png,red,122,82,158,118,yes"))
        words.teach("s.csv")
        assert said(words).keys() > before.keys()


def test_corrections_to_sorted_folders_are_taught_and_defined_words_are_not():
    with taught({"colour": ["red", "blue"], "torn": None}) as (words, new):
        words.define("a reject is red and torn")
        words.sort("photos/a.png", root := Path("sorted"))
        assert {one.name for one in root.glob("[!.]*")} == {"red", "torn", "reject"}
        (root / "torn/a.png").unlink()
        (root / "red").rename(root / "pink")
        shutil.copy("photos/g.PNG", root / "torn")
        source = read_source(root)
        by_name = itertools.groupby(source.photos, lambda one: one.image.name)
        assert {
            name: {k: v for p in own for k, v in p.labels.items()} for name, own in by_name
        } == {
            "a.png": {"colour": "pink", "torn": NONE},
            "g.PNG": {"torn": "torn"},
        }
        (root / ".showtell-words").write_text(json.dumps({"folders": 3}))
        with pytest.raises(ShowtellError, match="Delete it"):
            new.teach(root)


def test_folders_with_no_legend_have_their_escapes_read(tmp_path):
    touch(tmp_path, "n%2Fa/1.jpg", "%63on/2.jpg", "50%25/3.jpg", "100%/4.jpg", "5%20/5.jpg")
    assert read_source(tmp_path, "f").words("f") == ["100%", "5%20", "50%", "con", "n/a"]


def test_nothing_is_written_inside_a_photo_managers_library(words, photos, tmp_path):
    library = tmp_path / "Pictures/Mine.photoslibrary"
    shutil.copytree(photos.new, library / "originals")
    before = sorted(library.rglob("*"))
    written = words.write_xmp(library.parent)
    assert (written.files, "another program's library" in written.skipped[0]) == ([], True)
    with pytest.raises(ShowtellError, match="another program's library"):
        words.sort(photos.new, library / "sorted")
    assert sorted(library.rglob("*")) == before
