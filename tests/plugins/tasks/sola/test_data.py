import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core.errors import ShowtellError
from core.progress import Progress
from plugins.support.rendering import pool
from plugins.support.rendering.scene import CAMERA_DISTANCE, FRAME_RADIUS
from plugins.support.rendering.shapes import posed
from plugins.tasks.sola import catalog, replica
from plugins.tasks.sola.catalog import Item
from plugins.tasks.sola.published_layout import parse_stem, read_split

TRAIN = Item("blue", "metal", "torus_knot", "normal", "1.5_-1.5_3")
NOVEL = evolve(TRAIN, color="red")
VARIED = evolve(TRAIN, shade="dark")
ANY_ITEM = st.builds(
    Item,
    *map(st.sampled_from, [*catalog.FAMILIES.values(), catalog.LIGHTS, catalog.VIEWS]),
    *map(st.sampled_from, [catalog.SHADES, catalog.STRETCHES, catalog.SCALES]),
)


def lay_out(folder, *names):
    (folder / "novel_train").mkdir()
    for name in names:
        (folder / "novel_train" / name).touch()


@pytest.mark.parametrize(
    ("split", "total", "known"),
    [("train", 5094, 3006), ("novel", 1242, 774), ("variation", 989, 580)],
)
def test_the_splits_have_the_sizes_of_the_paper(split, total, known):
    items = catalog.items(split)
    assert len(items) == len(set(items)) == total
    assert sum(item.known for item in items) == known


def test_training_has_all_23_words_and_no_held_out_pair():
    objects = {frozenset(item.words) for item in catalog.items("train")}
    assert len(frozenset().union(*objects)) == 23
    assert not any(words >= set(pair) for words in objects for pair in catalog.HELD_OUT_PAIRS)


def test_a_variation_changes_exactly_one_thing():
    changes = {
        tuple({item.shade, item.stretch, item.scale} - {"base", "normal", "large"})
        for item in catalog.items("variation")
    }
    assert changes == {(name,) for name in ("light", "dark", "x", "y", "z", "medium", "small")}


def test_every_stretched_object_stays_inside_the_frame():
    edge = np.tan(np.arcsin(FRAME_RADIUS / CAMERA_DISTANCE))
    for shape in catalog.SHAPES:
        for stretch in catalog.STRETCHES:
            mesh = posed(replica.pose(evolve(TRAIN, shape=shape, stretch=stretch)))
            reach = np.linalg.norm(mesh.vertices - mesh.centre, axis=1).max()
            assert np.tan(np.arcsin(reach / CAMERA_DISTANCE)) < edge


def test_a_stem_is_the_published_base_name():
    assert VARIED.stem == (
        "blue_metal_torus_knot_shade_dark_stretch_normal_scale_large"
        "_brightness_normal_view_1.5_-1.5_3"
    )


@given(ANY_ITEM)
def test_a_stem_reads_back_as_its_item_under_either_spelling_of_the_monkey(item):
    assert parse_stem(item.stem) == item
    assert parse_stem(item.stem.replace("suzanne", "suzzane")) == item


@given(ANY_ITEM, st.integers(0, 100), st.integers(0, 3), st.text("_.-0123xyz\n", max_size=3))
def test_an_altered_stem_is_refused_or_means_exactly_what_it_says(item, at, cut, inserted):
    altered = item.stem[:at] + inserted + item.stem[at + cut :]
    parsed = parse_stem(altered)
    assert parsed is None or parsed.stem == altered


def test_hidden_files_and_other_passes_are_ignored(tmp_path):
    name = f"{TRAIN.stem}_rgba.png"
    lay_out(tmp_path, name, f"._{name}", f"{TRAIN.stem}_depth.png", "notes.txt")
    assert read_split(tmp_path, "train") == {TRAIN: tmp_path / "novel_train" / name}


@pytest.mark.parametrize(
    ("stems", "message"),
    [
        ([], "has no images"),
        (["holiday"], r"Cannot tell what .*holiday_rgba\.png shows"),
        ([NOVEL.stem], r"held-out pair \(red, metal\)"),
        ([TRAIN.stem.replace("torus_knot", s) for s in ("suzanne", "suzzane")], "the same image"),
    ],
)
def test_a_bad_training_folder_gets_one_clear_message(tmp_path, stems, message):
    lay_out(tmp_path, *(f"{stem}_rgba.png" for stem in stems))
    with pytest.raises(ShowtellError, match=message):
        read_split(tmp_path, "train")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ShowtellError, match=r"no folder .*nowhere\. "):
        read_split(tmp_path / "nowhere", "novel")
    with pytest.raises(ShowtellError, match=r"no folder .*novel_test\. "):
        read_split(tmp_path, "novel")


def test_only_absent_or_damaged_images_are_rendered_and_a_full_cache_loads_no_renderer():
    items = [TRAIN, NOVEL, TRAIN]
    assert len(replica.missing(items, 24)) == 2
    assert pool.estimated_seconds(replica.missing(items, 24), 24) > 0
    kept, damaged, repeated = replica.image_paths(items, 24, Progress())
    assert repeated == kept
    assert set(kept.parent.iterdir()) == {kept, damaged}
    assert (len(replica.missing(items, 24)), len(replica.missing(items, 32))) == (0, 2)

    whole, written_at = damaged.read_bytes(), kept.stat().st_mtime_ns
    damaged.write_bytes(whole[:-20])
    assert len(replica.missing(items, 24)) == 1
    replica.image_paths(items, 24, Progress())
    assert (damaged.read_bytes(), kept.stat().st_mtime_ns) == (whole, written_at)
    assert pool.estimated_seconds(replica.missing(items, 24), 24) == 0

    script = (
        "import sys; from plugins.tasks.sola.replica import *;"
        f"image_paths([{TRAIN!r}], 24, Progress());"
        "sys.exit(bool({'mitsuba', 'skimage', 'scipy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[4], check=True)


def test_a_written_dataset_reads_back_and_resumes(tmp_path):
    folder, items = tmp_path / "sola", [TRAIN, NOVEL, VARIED]
    replica.write_dataset(folder, 24, Progress(), passes=False, items=items)
    for split, item in zip(("train", "novel", "variation"), items, strict=True):
        [(found, path)] = read_split(folder, split).items()
        assert (found, Image.open(path).mode) == (item, "RGBA")
    first = {path: path.stat().st_mtime_ns for path in folder.glob("*/*")}
    assert len(first) == 5  # The two originals are also in train/.

    replica.write_dataset(folder, 24, Progress(), passes=True, items=items)
    assert {path: path.stat().st_mtime_ns for path in first} == first
    assert len(list(folder.glob("*/*"))) == 25
    modes = {p.stem.removeprefix(VARIED.stem): Image.open(p).mode for p in folder.glob("test/*")}
    assert modes == {
        "_rgba": "RGBA",
        "_depth": "I;16",
        "_normal": "RGB",
        "_segmentation": "L",
        "_object_coordinates": "RGB",
    }
    with pytest.raises(ShowtellError, match="Choose a new folder"):
        replica.write_dataset(folder, 32, Progress(), passes=False, items=items)


def test_the_replica_is_never_written_over_other_images(tmp_path):
    lay_out(tmp_path, f"{TRAIN.stem}_rgba.png")
    with pytest.raises(ShowtellError, match="already holds images"):
        replica.write_dataset(tmp_path, 24, Progress(), passes=False, items=[TRAIN])
