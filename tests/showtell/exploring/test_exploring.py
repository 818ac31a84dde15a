import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from core import unit_rows
from showtell.exploring.neighbours import near_pairs
from tests.showtell.swatches import write_swatches


def scene(seed):
    """Blotches over one gradient, so that all scenes have nearly the same features."""
    blotches = np.random.default_rng(seed).integers(0, 90, (15, 20, 3))
    pixels = (blotches + np.linspace(0, 160, 20)[:, None]).astype(np.uint8)
    return Image.fromarray(pixels).resize((320, 240), Image.Resampling.BICUBIC)


def test_copies_are_listed_best_first_and_look_alikes_are_not(showtell, tmp_path):
    for seed in range(6):
        scene(seed).save(tmp_path / f"{seed}.jpg", quality=95)
    scene(0).resize((160, 120)).save(tmp_path / "0 small.png")
    scene(0).crop((12, 4, 310, 228)).save(tmp_path / "0 cropped.jpg")
    scene(0).save(tmp_path / "0 resaved.jpg", quality=40)
    shutil.copy(tmp_path / "1.jpg", tmp_path / "copy.jpg")
    ImageDraw.Draw(marked := scene(2)).ellipse((100, 100, 125, 125), "black")
    marked.save(tmp_path / "2 marked.jpg")
    (tmp_path / "link.jpg").symlink_to(tmp_path / "3.jpg")
    (tmp_path / "broken.jpg").write_text("no")
    before, page = sorted(tmp_path.iterdir()), tmp_path.parent / "copies.html"
    ran = showtell(
        "duplicates",
        tmp_path,
        tmp_path / "4.jpg",
        "--perceiver=thumbnail",
        "--json",
        "--html",
        page,
    )
    sets = [["0.jpg", "0 resaved.jpg", "0 cropped.jpg", "0 small.png"], ["1.jpg", "copy.jpg"]]
    assert json.loads(ran.out) == [{"paths": [str(tmp_path / n) for n in one]} for one in sets]
    assert (ran.code, ran.err.count("broken.jpg")) == (1, 1)
    assert page.read_text().count("best copy") == 2
    assert sorted(tmp_path.iterdir()) == before


def test_a_folder_of_one_photo_and_its_copy_is_one_set(showtell, tmp_path):
    scene(0).save(tmp_path / "b.png")
    assert showtell("duplicates", tmp_path, "--perceiver=thumbnail").lines == []
    scene(0).resize((200, 150)).save(tmp_path / "a.png")
    lines = showtell("duplicates", tmp_path, "--perceiver=thumbnail").lines
    assert lines == [f"1\t{tmp_path / 'b.png'}", f"1\t{tmp_path / 'a.png'}"]


def test_groups_are_the_kinds_of_photo_each_with_its_own_name(showtell, tmp_path):
    write_swatches(tmp_path, range(8))
    groups = json.loads(showtell("groups", tmp_path, "--perceiver=captioned", "--json").out)
    kinds = [{path.rpartition("-")[0] for path in one["paths"]} for one in groups]
    assert [len(kind) for kind in kinds] == [1] * 6
    assert len({one["name"] for one in groups}) == 6
    lines = showtell("groups", tmp_path, "--perceiver=thumbnail", "--count=2").lines
    assert {line.split("\t")[0] for line in lines} == {"group 1", "group 2"}


@pytest.mark.parametrize("photos", [0, 1, 2, 3])
def test_the_fewest_photos_are_all_grouped(showtell, tmp_path, photos):
    for number in range(photos):
        scene(0).save(tmp_path / f"{number}.png")
    ran = showtell("groups", tmp_path, "--perceiver=thumbnail")
    assert (ran.code, len(ran.lines)) == (int(not photos), photos)


def test_cells_keep_near_rows_together_in_a_large_library():
    rows = (random := np.random.default_rng(0)).standard_normal((3000, 32), np.float32)
    unit = unit_rows(np.vstack([rows, rows + random.normal(0, 0.2, rows.shape).astype("f")]))
    pairs = near_pairs(unit, 1)
    assert (pairs[:, 1] - pairs[:, 0] == 3000).sum() >= 2970
