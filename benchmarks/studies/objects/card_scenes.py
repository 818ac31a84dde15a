"""Photos of SET cards on cluttered tables, to measure `detect` on a dozen look-alike kinds.

A kind is a number, a colour and a shape, and the shading varies within it.
"""

import csv
import itertools
from pathlib import Path

import numpy as np
from more_itertools import map_reduce
from PIL import Image, ImageDraw, ImageFilter

from core import UsageError

KINDS = list(itertools.product(("one", "two"), ("red", "green", "purple"), ("oval", "diamond")))
SCENES = {"train": 40, "test": 30}
WIDTH, HEIGHT, COLUMNS, ROWS, CARDS = 800, 600, 4, 3, 8


def _table(random: np.random.Generator) -> Image.Image:
    scene = Image.new("RGB", (WIDTH, HEIGHT), tuple(random.integers(40, 170, 3).tolist()))
    pen = ImageDraw.Draw(scene)
    for _ in range(25):
        corner = random.uniform(0, (WIDTH, HEIGHT))
        box = [*corner, *(corner + random.uniform(15, 130, 2))]
        draw = pen.ellipse if random.random() < 0.5 else pen.rectangle
        draw(box, fill=tuple(random.integers(0, 256, 3).tolist()))
    return scene.filter(ImageFilter.GaussianBlur(1))


def _lay(scene: Image.Image, photo: Path, cell: int, random: np.random.Generator) -> list[int]:
    height = int(random.uniform(120, 180))
    card = Image.open(photo).convert("RGBA")
    card = card.resize((height * card.width // card.height, height), Image.Resampling.LANCZOS)
    card = card.rotate(random.uniform(-25, 25), Image.Resampling.BICUBIC, expand=True)
    size = np.array([WIDTH / COLUMNS, HEIGHT / ROWS])
    slack = np.maximum(size - card.size, 0)
    left, top = (size * (cell % COLUMNS, cell // COLUMNS) + random.random(2) * slack).astype(int)
    scene.paste(card, (left, top), card)
    return [left, top, min(left + card.width, WIDTH), min(top + card.height, HEIGHT)]


def write_scenes(labels: Path, out: Path) -> Path:
    """`out`, with a train.csv and a test.csv, whose scenes share no photo of a card."""
    with labels.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        rows = list(csv.DictReader(file))
    (out / "images").mkdir(parents=True, exist_ok=True)
    for side, (name, scenes) in enumerate(SCENES.items()):
        photos = map_reduce(
            rows[side::2],
            lambda row: tuple(map(row.get, ("number", "colour", "shape"))),
            lambda row: row.get("image", ""),
        )
        if not all(photos.get(kind) and all(photos[kind]) for kind in KINDS):
            raise UsageError(
                f"{labels} lacks some kinds of card. It needs the columns image, number, colour "
                "and shape, and each kind in both an odd and an even row."
            )
        random = np.random.default_rng(side)
        sheet: list[list[object]] = [["image", "label", "x0", "y0", "x1", "y1"]]
        for number in range(scenes):
            scene, image = _table(random), f"images/{name}{number:02}.jpg"
            for cell in random.permutation(COLUMNS * ROWS)[:CARDS]:
                kind = KINDS[random.integers(len(KINDS))]
                box = _lay(scene, labels.parent / random.choice(photos[kind]), cell, random)
                sheet.append([image, "-".join(kind), *box])
            scene.save(out / image, quality=90)
        with (out / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(sheet)
    return out
