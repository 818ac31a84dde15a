"""Sample pictures to try inspection on: brushed metal washers, some with a defect and its mask."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from core.files import writing

SIDE = 448
TAUGHT_KINDS, OTHER_KIND = ("scratch", "chip"), "stain"


def write_parts(folder: Path) -> int:
    """`good/`, `defects.csv` with masks, and `answers.csv` with `new/`, which has a new kind."""
    random = np.random.default_rng(0)
    sets = {
        "good": ["sound"] * 24,
        "defects": [*TAUGHT_KINDS] * 3,
        "new": ["sound"] * 12 + [*TAUGHT_KINDS, OTHER_KIND] * 4,
    }
    sheets = {"defects": [["image", "state", "mask"]], "new": [["image", "state"]], "good": []}
    with writing(folder):
        for name in (*sets, "masks"):
            (folder / name).mkdir(parents=True)
        for name, states in sets.items():
            for number, state in enumerate(random.permutation(states).tolist(), start=1):
                photo, mask = draw_washer(state, random)
                photo.save(folder / (path := f"{name}/{number:02}.jpg"), quality=92)
                sheets[name].append([path, state])
                if name == "defects":
                    mask.save(folder / (path := f"masks/{number:02}.png"))
                    sheets[name][-1].append(path)
        for name, sheet in (("defects", "defects.csv"), ("new", "answers.csv")):
            with (folder / sheet).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(sheets[name])
    return sum(map(len, sets.values()))


def draw_washer(state: str, random: np.random.Generator) -> tuple[Image.Image, Image.Image]:
    """The photo, and the mask of its defect."""
    centre, outer = SIDE / 2 + random.uniform(-14, 14, 2), random.uniform(176, 186)
    y, x = np.indices((SIDE, SIDE)) - centre[::-1, None, None]
    radii, angles = np.hypot(x, y), np.arctan2(y, x)
    grooves = np.interp(radii, np.arange(0, SIDE, 1.5), random.normal(0, 5, -(-2 * SIDE // 3)))
    shine = 22 * np.cos(2 * angles + random.uniform(0, 6.3)) + random.uniform(155, 185)
    metal = Image.fromarray(((shine + grooves)[..., None] * [1, 1.01, 1.05]).astype(np.uint8))
    ring = Image.fromarray((255 * np.minimum(outer - radii, radii - 68).clip(0, 1)).astype("B"))
    belt = Image.new("RGB", ring.size, (36, 52, 46))

    def place(radius: float, turn: float) -> tuple[float, float]:
        return centre[0] + radius * np.cos(turn), centre[1] + radius * np.sin(turn)

    draw, turn = ImageDraw.Draw(mask := Image.new("L", ring.size)), random.uniform(0, 6.3)
    if state == "scratch":
        ends = [place(random.uniform(85, 165), turn + step) for step in (0, 0.45)]
        draw.line(ends, 255, width=2)
    for _ in range(4 * (state in ("chip", OTHER_KIND))):
        left, top = np.add(place(outer if state == "chip" else 120, turn), random.normal(-10, 5, 2))
        draw.ellipse([left, top, left + 20, top + 20], 255)
    colour = {"scratch": (70, 70, 76), "chip": (36, 52, 46)}.get(state, (150, 104, 60))
    metal.paste(
        colour, mask=mask.filter(ImageFilter.GaussianBlur(4 if state == OTHER_KIND else 0.6))
    )
    photo = np.asarray(Image.composite(metal, belt, ring)) + random.normal(0, 2.5, (SIDE, SIDE, 1))
    return Image.fromarray(photo.clip(0, 255).astype(np.uint8)), ImageChops.multiply(mask, ring)
