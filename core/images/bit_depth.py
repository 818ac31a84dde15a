"""Samples of more than 8 bits, scaled to a byte. Pillow's own conversion would clip them.

Such files seldom say which value is white: cameras put 10, 12 or 14 bits in 16, and thermal cameras
use a sliver of the range. So the scale is worked out from the picture.
"""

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

_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey as 8-bit grey. Any other image is returned as it is."""
    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        return image
    samples, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if tags and image.mode == "I" and tags.get(Base.SampleFormat, (1,)) == (1,):
        samples = samples.view(np.uint32)  # Pillow holds unsigned samples as signed ones.
    clear = image.info.get("transparency")
    white_is_zero = tags.get(Base.PhotometricInterpretation) == 0
    grey = Image.fromarray(
        scaled(samples, white_is_zero=white_is_zero, no_data=tags.get(NO_DATA, clear))
    )
    if clear is not None:
        grey.putalpha(Image.fromarray(samples != clear))
    return grey


def scaled(
    samples: NDArray[Any], *, white_is_zero: bool = False, no_data: str | float | None = None
) -> Pixels:
    """uint8 of the same shape, [height, width] or [height, width, 3]. Missing values are black."""
    with np.errstate(over="ignore", invalid="ignore"):
        values = samples.astype(np.float32)
        if no_data is not None:
            values[values == np.float32(no_data)] = np.nan
        black, white = _scale(values, floating=samples.dtype.kind == "f")
        values -= black
        values *= 255 / (white - black)
    values = 255 - values if white_is_zero else values
    return np.asarray(np.rint(np.nan_to_num(values).clip(0, 255)), np.uint8)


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
