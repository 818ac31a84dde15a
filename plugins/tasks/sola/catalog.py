"""SOLA's words, images and splits, from section 3 and appendix A of the paper."""

import hashlib
from functools import cache
from itertools import product
from typing import Literal

from attrs import evolve, field, frozen
from attrs.validators import in_

from core import unknown_name
from plugins.support.rendering import requests

COLORS = ("brown", "green", "blue", "aqua", "purple", "red", "white", "yellow")
MATERIALS: tuple[str, ...] = requests.MATERIALS
SHAPES: tuple[str, ...] = requests.SHAPES
FAMILIES: dict[str, tuple[str, ...]] = {"color": COLORS, "material": MATERIALS, "shape": SHAPES}

# The first of each is the plainest, for runs that take only a few. A view is the camera's x_y_z.
LIGHTS = ("normal", "dim", "bright")
VIEWS = ("-2_-2_2", "0_-2_3", "1.5_-1.5_3", "-2_2_2", "0_3_2", "1.5_1.5_3")
SHADES = ("base", "light", "dark")
STRETCHES = ("normal", "x", "y", "z")
SCALES = ("large", "medium", "small")
CHANGES = (
    *({"shade": shade} for shade in SHADES[1:]),
    *({"stretch": stretch} for stretch in STRETCHES[1:]),
    *({"scale": scale} for scale in SCALES[1:]),
)
"""A variation makes one of these."""

HELD_OUT_PAIRS = (
    ("yellow", "cone"),
    ("green", "metal"),
    ("plastic", "cube"),
    ("purple", "teapot"),
    ("red", "metal"),
    ("glass", "torus_knot"),
    ("white", "cylinder"),
    ("aqua", "rubber"),
    ("glass", "sphere"),
)
NEW_WORDS = ("yellow", "glass", "torus_knot")

KNOWN_VARIATIONS = 580
NEW_VARIATIONS = 409

Split = Literal["train", "novel", "variation"]


@frozen
class Item:
    """One image: an object, how it is lit and seen, and how it is varied."""

    color: str = field(validator=in_(COLORS))
    material: str = field(validator=in_(MATERIALS))
    shape: str = field(validator=in_(SHAPES))
    light: str = field(validator=in_(LIGHTS))
    view: str = field(validator=in_(VIEWS))
    shade: str = field(default="base", validator=in_(SHADES))
    stretch: str = field(default="normal", validator=in_(STRETCHES))
    scale: str = field(default="large", validator=in_(SCALES))

    @property
    def words(self) -> tuple[str, str, str]:
        return self.color, self.material, self.shape

    @property
    def known(self) -> bool:
        """Whether it has none of the words that continual learning adds later."""
        return not any(word in NEW_WORDS for word in self.words)

    @property
    def held_out_pair(self) -> tuple[str, str] | None:
        """The first pair of its words that training must never show together, if it has one."""
        words = self.words
        return next(((a, b) for a, b in HELD_OUT_PAIRS if a in words and b in words), None)

    @property
    def split(self) -> Split:
        if (self.shade, self.stretch, self.scale) != (SHADES[0], STRETCHES[0], SCALES[0]):
            return "variation"
        return "novel" if self.held_out_pair else "train"

    @property
    def stem(self) -> str:
        """The base of its file names in the published layout."""
        return (
            f"{self.color}_{self.material}_{self.shape}_shade_{self.shade}_stretch_{self.stretch}"
            f"_scale_{self.scale}_brightness_{self.light}_view_{self.view}"
        )


@cache
def items(split: Split) -> tuple[Item, ...]:
    """The split's images, always in the same order."""
    if split == "variation":
        return _variations()
    if split not in ("train", "novel"):
        raise unknown_name("split", split, ("train", "novel", "variation"))
    return tuple(item for item in _originals() if item.split == split)


@cache
def _originals() -> tuple[Item, ...]:
    return tuple(Item(*parts) for parts in product(COLORS, MATERIALS, SHAPES, LIGHTS, VIEWS))


def _variations() -> tuple[Item, ...]:
    """A sample of all single changes to all originals, with the paper's count of known ones."""
    # A hash shuffles the same way under every version of Python and NumPy.
    shuffled = sorted(
        ((item, change) for item in _originals() for change in CHANGES),
        key=lambda pair: _lot(*pair),
    )
    wanted = {True: KNOWN_VARIATIONS, False: NEW_VARIATIONS}
    sample = []
    for item, change in shuffled:
        if wanted[item.known]:
            wanted[item.known] -= 1
            sample.append(evolve(item, **change))
        elif not any(wanted.values()):
            break
    return tuple(sorted(sample, key=lambda item: item.stem))


def _lot(item: Item, change: dict[str, str]) -> bytes:
    return hashlib.sha256(" ".join([item.stem, *change.values()]).encode()).digest()
