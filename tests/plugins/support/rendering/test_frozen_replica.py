"""Figures on the replica compare only while its pixels stay put. A change needs a new version."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image

from core.progress import Progress
from plugins.tasks.sola import catalog, replica
from plugins.tasks.sola.catalog import Item

# Between them, every word, light, view and kind of variation.
SAMPLE = [
    Item("brown", "rubber", "cube", "normal", "-2_-2_2"),
    Item("green", "metal", "cylinder", "dim", "0_-2_3", stretch="x"),
    Item("blue", "plastic", "sphere", "bright", "1.5_-1.5_3", scale="small"),
    Item("aqua", "glass", "cone", "normal", "-2_2_2", stretch="z"),
    Item("purple", "rubber", "torus", "dim", "0_3_2", shade="light"),
    Item("red", "metal", "torus_knot", "bright", "1.5_1.5_3", shade="dark"),
    Item("white", "plastic", "gear", "normal", "-2_-2_2", stretch="y"),
    Item("yellow", "rubber", "sponge", "normal", "0_-2_3", scale="medium"),
    Item("red", "plastic", "spot", "normal", "-2_-2_2"),
    Item("green", "glass", "teapot", "normal", "0_3_2"),
    Item("yellow", "metal", "suzanne", "normal", "0_-2_3"),
]


def test_the_replica_looks_as_it_did_when_its_version_was_frozen():
    paths = replica.image_paths(SAMPLE, 48, Progress())
    strip = np.asarray(Image.open(Path(__file__).with_name(f"sola-v{replica.VERSION}.png")), int)
    for item, path, frozen in zip(SAMPLE, paths, np.hsplit(strip, len(SAMPLE)), strict=True):
        difference = np.abs(np.asarray(Image.open(path), int) - frozen)
        # Another CPU's rounding sends a few paths another way, which moves a few pixels.
        assert difference.mean() < 0.5, item
        assert (difference > 12).mean() < 0.005, item


def test_the_sample_of_variations_is_the_frozen_one():
    stems = "\n".join(item.stem for item in catalog.items("variation"))
    assert hashlib.sha256(stems.encode()).hexdigest()[:16] == "6eccecf5424bae5c"
