import csv
import itertools

import numpy as np
import pytest
from PIL import Image

from benchmarks.cli import main
from benchmarks.studies.objects.card_scenes import write_scenes as write_card_scenes
from core import UsageError
from tests.showtell.scenes import Tiles, write_scenes
from tests.showtell.swatches import write_sheet

INKS = {"red": (255, 0, 0), "green": (0, 255, 0), "purple": (128, 0, 255)}


def study(*flags):
    return main(["study", "objects", "--perceiver", f"{Tiles.__module__}:Tiles", *map(str, flags)])


def test_the_table_gives_the_mean_over_the_words(tmp_path, capsys):
    folder = tmp_path / "squares"
    write_scenes(folder, range(8)).rename(folder / "train.csv")
    rows = list(csv.reader(write_scenes(folder, range(20, 24)).read_text().splitlines()))
    # A sixth word, which is never taught, and so has no precision and no recall.
    write_sheet(folder / "test.csv", [*rows, ["20.png", "black", "", 0, 40, 4, 44]])
    assert study("--data", folder, "--taught", "6,all", "--draws", 2, "--out", tmp_path / "o") == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| squares")]
    assert [line.replace("|", " ").split() for line in lines] == [
        ["squares", size, *[f"{5 / 6:.3f}"] * 5] for size in ("6", "all")
    ]


def test_data_with_no_fixed_split_is_refused_before_any_work(tmp_path, capsys):
    assert study("--data", write_scenes(tmp_path, range(2)), "--out", tmp_path / "out") == 2
    assert "train.csv and a test.csv" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_each_box_of_a_scene_holds_a_card_of_its_kind_and_side(tmp_path):
    rows = [["image", "number", "colour", "shape"]]
    for kind in itertools.product(("one", "two"), INKS, ("oval", "diamond")):
        for shade in (1, 2):  # The test side's cards are half as bright.
            rows.append([f"{len(rows)}.png", *kind])
            ink = tuple(level // shade for level in INKS[kind[1]])
            Image.new("RGB", (20, 30), ink).save(tmp_path / rows[-1][0])
    folder = write_card_scenes(write_sheet(tmp_path / "labels.csv", rows), tmp_path / "cards")
    for side, scenes, shade in (("train", 40, 1), ("test", 30, 2)):
        _, *boxes = csv.reader((folder / f"{side}.csv").read_text().splitlines())
        assert len(boxes) == 8 * scenes
        for image, label, *corners in boxes[::7]:
            x, y = np.reshape(list(map(int, corners)), (2, 2)).sum(axis=0) // 2
            expected = np.divide(INKS[label.split("-")[1]], shade)
            assert Image.open(folder / image).getpixel((x, y)) == pytest.approx(expected, abs=8)
    with pytest.raises(UsageError, match="lacks some kinds of card"):
        write_card_scenes(write_sheet(tmp_path / "few.csv", rows[:-2]), tmp_path / "few")
