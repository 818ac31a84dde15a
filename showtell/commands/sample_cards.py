"""Sample pictures to try the commands on: cards with a colour, a shape and a fill."""

import csv
import itertools
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from core.files import writing

COLOURS = {"red": (208, 44, 48), "green": (30, 146, 76), "blue": (40, 88, 200)}
SHAPES = ("circle", "triangle", "star")
FILLS = ("solid", "striped", "hollow")
SIDE = 224
CANVAS = 3 * SIDE
"""Drawn large and scaled down, for smooth edges."""
COPIES_TAUGHT = 3


def write_samples(folder: Path) -> int:
    """`labels.csv` with `taught/`, and `answers.csv` with `new/`. Returns the number of pictures.

    A third of the combinations are only in `new/`, which also has three pictures that aren't cards.
    """
    random = np.random.default_rng(0)
    cards = list(itertools.product(COLOURS, SHAPES, FILLS))
    places = itertools.product(range(3), repeat=3)
    taught = [card for card, place in zip(cards, places, strict=True) if sum(place) % 3]
    parts = (("taught", "labels.csv", taught * COPIES_TAUGHT), ("new", "answers.csv", cards))
    with writing(folder):
        for name, sheet, chosen in parts:
            (folder / name).mkdir(parents=True)
            rows = [["image", "colour", "shape", "fill"]]
            for number, index in enumerate(random.permutation(len(chosen)), 1):
                rows.append([f"{name}/{number:02}.jpg", *chosen[index]])
                _card(chosen[index], random).save(folder / rows[-1][0], quality=90)
            with (folder / sheet).open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        others = [_landscape(), _chessboard(), _night(random)]
        for number, image in enumerate(others, len(cards) + 1):
            image.reduce(CANVAS // SIDE).save(folder / "new" / f"{number:02}.jpg", quality=90)
    return len(taught) * COPIES_TAUGHT + len(cards) + len(others)


def _card(words: tuple[str, str, str], random: np.random.Generator) -> Image.Image:
    colour, shape, fill = words
    middle = CANVAS / 2
    card = Image.new("RGBA", (CANVAS, CANVAS))
    pen = ImageDraw.Draw(card)
    pen.rounded_rectangle((middle - 205, 70, middle + 205, CANVAS - 70), 34, fill=(250, 248, 242))
    outline = _outline(shape, random.uniform(140, 170)) + middle
    corners = [(float(x), float(y)) for x, y in outline]
    ink = Image.new("L", card.size)
    ImageDraw.Draw(ink).polygon(corners, fill=0 if fill == "hollow" else 255)
    if fill == "striped":
        stripes = np.repeat((np.arange(CANVAS) % 30 < 12)[:, None], CANVAS, axis=1)
        ink = ImageChops.multiply(ink, Image.fromarray(stripes.astype(np.uint8) * 255))
    ImageDraw.Draw(ink).line(corners + corners[:2], fill=255, width=13, joint="curve")
    card.paste((*COLOURS[colour], 255), mask=ink)
    shift = (int(random.integers(-30, 31)), int(random.integers(-20, 21)))
    card = card.rotate(random.uniform(-16, 16), Image.Resampling.BICUBIC, translate=shift)

    wood = np.array([150, 116, 84]) * random.uniform(0.7, 1.15) + random.normal(0, 6, 3)
    table = Image.new("RGB", card.size, tuple(int(level) for level in wood))
    table.paste(card, mask=card)
    light = np.linspace(random.uniform(0.82, 1.02), random.uniform(0.82, 1.02), SIDE)[:, None, None]
    pixels = np.asarray(table.reduce(CANVAS // SIDE)) * light + random.normal(0, 2, (SIDE, SIDE, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _outline(shape: str, radius: float) -> np.ndarray:
    """[corners, 2] around the origin."""
    radii = {"circle": [0.85] * 60, "triangle": [1.1] * 3, "star": [1.05, 0.46] * 5}[shape]
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([np.sin(angles) * radii, -np.cos(angles) * radii]) * radius


def _landscape() -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("RGB", (CANVAS, CANVAS), (150, 200, 240)))
    pen.ellipse((470, 70, 590, 190), fill=(255, 222, 90))
    pen.ellipse((-260, 400, 420, 900), fill=(104, 168, 84))
    pen.ellipse((200, 460, 950, 980), fill=(72, 140, 66))
    pen.rectangle((150, 340, 170, 440), fill=(96, 66, 40))
    pen.ellipse((100, 240, 220, 370), fill=(40, 104, 52))
    return image


def _chessboard() -> Image.Image:
    squares = np.indices((8, 8)).sum(axis=0) % 2
    board = np.array([(236, 220, 184), (70, 48, 36)], np.uint8)[squares]
    return Image.fromarray(board).resize((CANVAS, CANVAS), Image.Resampling.NEAREST)


def _night(random: np.random.Generator) -> Image.Image:
    pen = ImageDraw.Draw(image := Image.new("RGB", (CANVAS, CANVAS), (16, 20, 48)))
    for left in range(0, CANVAS, 96):
        top = int(random.integers(220, 480))
        pen.rectangle((left, top, left + 88, CANVAS), fill=(44, 48, 66))
        for x, y in itertools.product(range(left + 12, left + 80, 24), range(top + 16, CANVAS, 36)):
            if random.random() < 0.5:
                pen.rectangle((x, y, x + 12, y + 18), fill=(250, 214, 120))
    return image
