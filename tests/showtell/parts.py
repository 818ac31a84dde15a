"""Grey parts with a coloured flaw, and a perceiver of their patches that needs no model."""

import numpy as np
from PIL import Image

from core import Perceiver, PerceiverSpec, Regions, read_image
from tests.showtell.swatches import write_sheet

WIDTH, HEIGHT, CELL = 96, 64, 4
FLAWS = {"rust": (220, 70, 30), "mould": (40, 190, 60), "paint": (40, 70, 230)}


class Cells(Perceiver):
    space = {"model": "cells"}  # noqa: RUF012

    def perceive_regions(self, objects):
        found = []
        for photo in map(read_image, objects):
            height, width = photo.shape[:2]
            photo = photo[: height - height % CELL, : width - width % CELL]
            cells = photo.reshape(height // CELL, CELL, width // CELL, CELL, 3).mean(axis=(1, 3))
            found.append(Regions.of_grid(cells.astype("f") @ MIXING + OFFSET, width, height))
        return found

    def perceive(self, objects):
        return np.array([one.features.mean(axis=0) for one in self.perceive_regions(objects)])

    def grid_to_onnx(self, graph, images):
        planes = graph.op("Transpose", graph.op("Cast", images, to=1), perm=[0, 3, 1, 2])
        cells = graph.op("AveragePool", planes, kernel_shape=[CELL] * 2, strides=[CELL] * 2)
        cells = graph.op("Transpose", cells, perm=[0, 2, 3, 1])
        return graph.op("Add", graph.op("MatMul", cells, MIXING), OFFSET)


MIXING = np.eye(3, 4, dtype="f") / 128
OFFSET = np.float32([-1, -1, -1, 0.5])
CELLS = PerceiverSpec(name="cells", summary="mean colours", target="tests.showtell.parts:Cells")


def part(seed, flaw=None):
    """Its pixels, and the box of its flaw."""
    random = np.random.default_rng(seed)
    pixels = random.normal(128, random.uniform(30, 45), (HEIGHT, WIDTH, 3)).clip(0, 255)
    x, y = (CELL * random.integers(1, [WIDTH // CELL - 3, HEIGHT // CELL - 3])).tolist()
    if flaw:
        pixels[y : y + 8, x : x + 8] = FLAWS[flaw]
    return pixels.astype(np.uint8), (x, y, x + 8, y + 8)


def write_parts(folder, states, first=0):
    """A sheet of `states`, with a mask for each flaw."""
    (folder / "masks").mkdir(parents=True)
    rows = [["image", "state", "mask"]]
    for seed, state in enumerate(states, start=first):
        pixels, box = part(seed, state if state in FLAWS else None)
        Image.fromarray(pixels).save(folder / f"{seed}.png")
        rows.append([f"{seed}.png", state, f"masks/{seed}.png" * (state in FLAWS)])
        if state in FLAWS:
            (mask := Image.new("L", (WIDTH, HEIGHT))).paste(255, box)
            mask.save(folder / rows[-1][2])
    return write_sheet(folder / "parts.csv", rows)
