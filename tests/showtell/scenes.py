"""Scenes of coloured squares, and a perceiver of objects that finds them with no model."""

import itertools

import attrs
import numpy as np
from PIL import Image

from core import Perceiver, PerceiverSpec, Regions, read_image
from tests.showtell.swatches import COLOURS, write_sheet

WIDTH, HEIGHT, CELL = 160, 120, 40
GREY = 128
WINDOWS = np.array(
    [[x / 8, y / 6, (x + 2) / 8, (y + 2) / 6] for y, x in itertools.product(range(5), range(7))],
    np.float32,
)
"""Boxes of a cell's size, half a cell apart, as shares of the photo."""
QUARTERS = np.array(
    [
        [(y + down) * 8 + x + across for down in (0, 1) for across in (0, 1)]
        for y, x in itertools.product(range(5), range(7))
    ]
)


def scene(seed, count=4):
    """A picture, and its squares as (box, colour, fill). A hollow square has a grey middle."""
    random = np.random.default_rng(seed)
    pixels, squares = np.full((HEIGHT, WIDTH, 3), float(GREY)), []
    # No two are side by side, where a window would see one square between them.
    cells = [(x, y) for x in range(4) for y in range(3) if (x + y) % 2 == seed % 2]
    for at, (x, y) in enumerate(random.permutation(cells)[:count] * CELL):
        colour, fill = list(COLOURS)[(seed + at) % 3], ("solid", "hollow")[(seed // 2 + at) % 2]
        pixels[y + 2 : y + CELL - 2, x + 2 : x + CELL - 2] = COLOURS[colour]
        if fill == "hollow":
            pixels[y + 12 : y + CELL - 12, x + 12 : x + CELL - 12] = GREY
        squares.append(
            ((int(x + 2), int(y + 2), int(x + CELL - 2), int(y + CELL - 2)), colour, fill)
        )
    noisy = pixels + random.normal(0, 12, pixels.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), squares


def write_scenes(folder, seeds):
    """`boxes.csv`, with the families colour and fill, and SEED.png for each seed."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["image", "colour", "fill", "x0", "y0", "x1", "y1"]]
    for seed in seeds:
        picture, squares = scene(seed)
        picture.save(folder / f"{seed}.png")
        rows += [[f"{seed}.png", colour, fill, *box] for box, colour, fill in squares]
    return write_sheet(folder / "boxes.csv", rows)


@attrs.frozen
class TilesSettings:
    text: bool = False
    """With a text side, which means nothing, one box is enough for a word."""
    split: int = 1
    """The photo is seen as so many parts across and down."""


class Tiles(Perceiver):
    """A window's features are its mean colour, and its quarters' distances from grey."""

    settings: TilesSettings
    finer_settings = ({"split": 2}, {"split": 3}, {"split": 4})

    @property
    def embeds_text(self):
        return self.settings.text

    def embed_text(self, texts):
        return np.ones((len(texts), 8), np.float32)

    @property
    def space(self):
        return {"windows": len(WINDOWS) * self.settings.split**2}

    def perceive(self, objects):
        return np.array([one.features.mean(axis=0) for one in self.perceive_regions(objects)])

    def perceive_regions(self, objects):
        return [self._in_parts(read_image(thing), self.settings.split) for thing in objects]

    def _in_parts(self, pixels, split):
        height, width = (side // split for side in pixels.shape[:2])
        starts = list(itertools.product(np.arange(split) * width, np.arange(split) * height))
        parts = [self._regions(pixels[y : y + height, x : x + width]) for x, y in starts]
        return Regions(
            size=pixels.shape[1::-1],
            boxes=np.vstack([one.boxes + at * 2 for one, at in zip(parts, starts, strict=True)]),
            features=np.vstack([one.features for one in parts]),
        )

    def _regions(self, pixels):
        height, width = pixels.shape[:2]
        grid = np.ix_(np.arange(48) * height // 48, np.arange(64) * width // 64)
        shades = pixels[grid].astype(np.float32) / GREY - 1
        quarters = shades.reshape(6, 8, 8, 8, 3).mean(axis=(1, 3)).reshape(48, 3)[QUARTERS]
        depths = np.abs(quarters).sum(axis=2)
        features = np.hstack([depths.min(axis=1, keepdims=True), quarters.mean(axis=1), depths])
        boxes = WINDOWS * np.array([width, height] * 2, np.float32)
        return Regions(size=(width, height), boxes=boxes, features=features)

    def regions_to_onnx(self, graph, images):
        def ints(*values):
            return np.array(values, np.int64)

        shape, sampled = graph.op("Shape", images), images
        for axis, count in ((1, 48), (2, 64)):
            side = graph.op("Gather", shape, ints(axis))
            places = graph.op("Div", graph.op("Mul", np.arange(count), side), ints(count))
            sampled = graph.op("Gather", sampled, places, axis=axis)
        shades = graph.op("Div", graph.op("Cast", sampled, to=1), np.float32([GREY]))
        shades = graph.op(
            "Reshape", graph.op("Sub", shades, np.float32([1])), ints(-1, 6, 8, 8, 8, 3)
        )
        cells = graph.op("Reshape", graph.op("ReduceMean", shades, ints(2, 4)), ints(-1, 48, 3))
        quarters = graph.op("Gather", cells, QUARTERS, axis=1)
        colours = graph.op("ReduceMean", quarters, ints(2), keepdims=0)
        depths = graph.op("ReduceL1", quarters, ints(3), keepdims=0)
        sides = graph.op("Cast", graph.op("Gather", shape, ints(2, 1, 2, 1)), to=1)
        boxes = graph.op("Expand", graph.op("Mul", WINDOWS, sides), graph.op("Shape", depths))
        return boxes, graph.op(
            "Concat", graph.op("ReduceMin", depths, ints(2)), colours, depths, axis=2
        )


TILES = PerceiverSpec(name="tiles", summary="", target=f"{__name__}:Tiles")
