"""Lay photos of SET cards on cluttered tables, to measure `detect` on a dozen look-alike kinds.

    python scripts/card_scenes.py CARDS/labels.csv OUT

Writes train.csv and test.csv, whose scenes share no photo of a card. A kind is a number, a colour
and a shape, and the shading varies within it.
"""

import csv
import itertools
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

KINDS = list(itertools.product(("one", "two"), ("red", "green", "purple"), ("oval", "diamond")))
SCENES = {"train": 40, "test": 30}
WIDTH, HEIGHT, COLUMNS, ROWS, CARDS = 800, 600, 4, 3, 8


def table(random: np.random.Generator) -> Image.Image:
    scene = Image.new("RGB", (WIDTH, HEIGHT), tuple(random.integers(40, 170, 3).tolist()))
    pen = ImageDraw.Draw(scene)
    for _ in range(25):
        corner = random.uniform(0, (WIDTH, HEIGHT))
        box = [*corner, *(corner + random.uniform(15, 130, 2))]
        draw = pen.ellipse if random.random() < 0.5 else pen.rectangle
        draw(box, fill=tuple(random.integers(0, 256, 3).tolist()))
    return scene.filter(ImageFilter.GaussianBlur(1))


def lay(scene: Image.Image, photo: Path, cell: int, random: np.random.Generator) -> list[int]:
    height = int(random.uniform(120, 180))
    card = Image.open(photo).convert("RGBA")
    card = card.resize((height * card.width // card.height, height), Image.Resampling.LANCZOS)
    card = card.rotate(random.uniform(-25, 25), Image.Resampling.BICUBIC, expand=True)
    size = np.array([WIDTH / COLUMNS, HEIGHT / ROWS])
    slack = np.maximum(size - card.size, 0)
    left, top = (size * (cell % COLUMNS, cell // COLUMNS) + random.random(2) * slack).astype(int)
    scene.paste(card, (left, top), card)
    return [left, top, min(left + card.width, WIDTH), min(top + card.height, HEIGHT)]


def main(labels: Path, out: Path) -> None:
    with labels.open(newline="") as file:
        rows = list(csv.DictReader(file))
    (out / "images").mkdir(parents=True)
    for side, (name, scenes) in enumerate(SCENES.items()):
        random, photos = np.random.default_rng(side), {kind: [] for kind in KINDS}
        for row in rows[side::2]:
            photos.get((row["number"], row["colour"], row["shape"]), []).append(row["image"])
        sheet: list[list[object]] = [["image", "label", "x0", "y0", "x1", "y1"]]
        for number in range(scenes):
            scene, image = table(random), f"images/{name}{number:02}.jpg"
            for cell in random.permutation(COLUMNS * ROWS)[:CARDS]:
                kind = KINDS[random.integers(len(KINDS))]
                box = lay(scene, labels.parent / random.choice(photos[kind]), cell, random)
                sheet.append([image, "-".join(kind), *box])
            scene.save(out / image, quality=90)
        with (out / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(sheet)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
