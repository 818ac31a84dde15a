"""Samples of more than 8 bits, scaled to a byte. Pillow's own conversion would clip them.

Such files seldom say which value is white: cameras put 10, 12 or 14 bits in 16, and thermal cameras
use a sliver of the range. No one scale shows both their detail and their level. So the scale is
worked out from the picture, and is itself shown, as the colours that stand for black and white.
Otherwise a hot part would look just like a cold one.
"""

import math
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base

from core.types import Floats, Pixels

NO_DATA = 42113
"""GDAL's TIFF tag for the value that stands where nothing was measured."""

_WHOLE_WHITES = (255, 1023, 4095, 16383, 65535)
_FLOAT_WHITES = (1, *_WHOLE_WHITES)
_OVERSHOOT = 0.1
"""How far past black or white, as a share of white, resampling may push floating-point values."""
_NARROW = 1 / 8
"""A picture that spans less of its scale than this is stretched."""

_FULL_SCALES = ((0, 1), (0, _WHOLE_WHITES[-1]))
"""Those that every viewer takes, which are shown plainly."""
_SPAN_PER_TURN = 30
"""The light end's hue goes once around as the scale's span grows so many times."""

_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey at 8 bits. Any other image is returned as it is."""
    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        return image
    samples, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if tags and image.mode == "I" and tags.get(Base.SampleFormat, (1,)) == (1,):
        samples = samples.view(np.uint32)  # Pillow holds unsigned samples as signed ones.
    clear = image.info.get("transparency")
    white_is_zero = tags.get(Base.PhotometricInterpretation) == 0
    shown = Image.fromarray(
        scaled(samples, white_is_zero=white_is_zero, no_data=tags.get(NO_DATA, clear))
    )
    if clear is not None:
        shown.putalpha(Image.fromarray(samples != clear))
    return shown


def scaled(
    samples: NDArray[Any], *, white_is_zero: bool = False, no_data: str | float | None = None
) -> Pixels:
    """uint8 [height, width, 3], or [height, width] for plain grey. Missing values are black."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = samples.astype(np.float32)
        if no_data is not None:
            values[values == np.float32(no_data)] = np.nan
        black, white = _scale(values, floating=samples.dtype.kind == "f")
        values -= black
        values *= 255 / (white - black)
    values = 255 - values if white_is_zero else values
    levels = np.asarray(np.rint(np.nan_to_num(values).clip(0, 255)), np.uint8)
    if (black, white) in _FULL_SCALES:
        return levels
    if levels.ndim == 3 and (levels != levels[..., :1]).any():
        # A tint would change the colours, which may be the words. So only brightness is left.
        ends: tuple[Any, Any] = 96 * _share(black), 100 + 155 * _share(white)
    else:
        ends = _ends(black, white)
        levels, values = np.atleast_3d(levels)[..., 0], np.atleast_3d(values)[..., 0]
    pixels: Pixels = np.rint(np.linspace(*ends, 256)).astype(np.uint8)[levels]
    pixels[np.isnan(values)] = 0
    return pixels


def _ends(black: float, white: float) -> tuple[Floats, Floats]:
    """The dark end's hue says where the scale starts, and the light end's how far it goes."""
    # A turn is some hundred degrees of temperature, whether those are fractions, units or counts.
    per_turn = 1.5 if abs(black) <= 1 else 100 if abs(black) < 1000 else 10_000
    dark = (100 + 30 * _share(black)) * _hue(black / per_turn, 1) * (black != 0)
    span = min(max(abs(white - black), 1e-30), 1e30)
    return dark, (215 + 40 * _share(white)) * _hue(math.log(span, _SPAN_PER_TURN), 0.45)


def _share(level: float) -> float:
    """Of the full scale, from 0 to 1, in proportion to the number of bits."""
    return min(math.log2(1 + max(level, 0)) / 16, 1)


def _hue(turns: float, strength: float) -> Floats:
    """Red, green and blue, up to 1. Their mean is the same for every hue."""
    angles = 2 * np.pi * (turns % 1 - np.arange(3) / 3)
    return np.asarray((1 + strength * np.cos(angles)) / (1 + strength), np.float32)


def _scale(values: Floats, *, floating: bool) -> tuple[float, float]:
    """The values to show as black and as white."""
    low, high = _extent(np.where(np.isfinite(values), values, np.nan))
    if low == 0:  # Sensors write zero where they measured nothing, which may be far from the rest.
        least, most = _extent(np.where((values > 0) & np.isfinite(values), values, np.nan))
        if 0 < most - least < _NARROW * least and high > _WHOLE_WHITES[0]:
            return least, most
    slack = _OVERSHOOT if floating else 0
    for white in _FLOAT_WHITES if floating else _WHOLE_WHITES:
        if -slack * white <= low and high <= (1 + slack) * white:
            return (low, high) if 0 < high - low < _NARROW * white else (0, white)
    return low, high if high > low else low + abs(low)


def _extent(values: Floats) -> tuple[float, float]:
    """The least and greatest values, NaN aside.

    A value counts only if a whole block of 2×2 reaches it, which passes over dead and hot pixels.
    """
    if np.isnan(values).all():
        return 0, 0
    if min(values.shape[:2]) > 2:
        ends = []
        for within, over in ((np.maximum, np.fmin), (np.minimum, np.fmax)):
            rows = within(values[:-1], values[1:])
            ends.append(float(over.reduce(within(rows[:, :-1], rows[:, 1:]), axis=None)))
        if ends[0] < ends[1]:
            return ends[0], ends[1]
    return float(np.nanmin(values)), float(np.nanmax(values))


def has_deep_colour(image: Image.Image) -> bool:
    """Whether an image that is not yet loaded has 16 bits for each of red, green and blue."""
    tiles = getattr(image, "tile", None)
    return bool(tiles and _DEEP_COLOUR.fullmatch(_raw_mode(tiles[0].args)))


def rescale_colour(image: Image.Image, path: Path) -> None:
    """Scale 16-bit colour in place as grey is, if the high bytes that Pillow keeps show little."""
    high = np.asarray(image)[..., :3]
    if _scale(high * np.float32(257), floating=False) == (0, _WHOLE_WHITES[-1]):
        return
    with Image.open(path, formats=[image.format or ""]) as again:
        again.tile = [tile._replace(args=_bytes_swapped(tile.args)) for tile in again.tile]
        low = np.asarray(again)[..., :3]
    colour = scaled(high.astype(np.uint16) << 8 | low)
    image.paste(Image.fromarray(np.dstack([colour, np.asarray(image)[..., 3:]])))


def _raw_mode(arguments: Any) -> str:
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)


def _bytes_swapped(arguments: Any) -> Any:
    """A decoder's arguments with the other byte order, so that it keeps the low bytes."""
    mode = _raw_mode(arguments)
    big = mode[-1] == "B" or (mode[-1] == "N" and sys.byteorder == "big")
    swapped = mode[:-1] + ("L" if big else "B")
    return (swapped, *arguments[1:]) if isinstance(arguments, tuple) else swapped
