"""Telling from its header how much memory a photo needs, and reading a large JPEG at less."""

import os
from pathlib import Path

from PIL import Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from core.images import bit_depth, decoding, tiff
from core.images.formats import check_size
from core.images.pillow_settings import PILLOW_SETTINGS
from core.types import Pixels

PLAIN, COSTLY, DEEP_COLOUR = 1, 2, 6
"""What a pixel counts for. While it is decoded and resized, a plain one takes about 14 bytes."""
NARROWEST = 2000
"""A long, thin picture counts as this wide, since it is resized one side at a time."""

_PLAIN_FORMATS = ("JPEG", "MPO", "PNG", "HEIF", "GIF", "BMP")
_SCAN = b"\xff\xda"


def weight(path: Path) -> int:
    """As a number of plain pixels. It is 0 for a file that will be refused before it is decoded."""
    try:
        width, height, factor = _header(path)
        check_size(height, width)
    except Exception:  # Decoders raise errors of many kinds, and reading the file will say which.
        return 0
    return max(factor * width * height, NARROWEST * max(width, height))


def read_reduced(path: Path, most: int) -> Pixels | None:
    """A JPEG at a half, a quarter or an eighth of its size, whichever weighs `most` or less.

    None for other files, and for a JPEG whose decoder would hold it whole even so.
    """
    with PILLOW_SETTINGS:
        try:
            image = JpegImageFile(path)
        except (SyntaxError, OSError):
            return None
        with image:
            whole = weight(path)
            scale = next((scale for scale in (2, 4, 8) if whole <= most * scale**2), None)
            if scale is None or min(image.size) < scale or not _is_one_scan(image):
                return None
            image.draft(None, (image.width // scale, image.height // scale))
            return decoding.decode(image)


def _header(path: Path) -> tuple[int, int, int]:
    """The width, the height, and what a pixel counts for."""
    if tiff.is_tiff(path):
        try:
            with PILLOW_SETTINGS:
                Image.open(path, formats=["TIFF"]).close()
        except UnidentifiedImageError:  # Opening it in the usual way would read its samples.
            import tifffile

            with tifffile.TiffFile(path) as file:
                return file.pages.first.imagewidth, file.pages.first.imagelength, DEEP_COLOUR
    with PILLOW_SETTINGS, decoding.open_file(path) as image:
        if bit_depth.has_deep_colour(image) or tiff.is_misread(image):
            return *image.size, DEEP_COLOUR
        plain = image.format in _PLAIN_FORMATS and image.mode in ("1", "L", "P", "RGB", "CMYK")
        return *image.size, PLAIN if plain and not image.has_transparency_data else COSTLY


def _is_one_scan(image: JpegImageFile) -> bool:
    """Of a file that has just been opened, and so stands after its first scan's header."""
    assert image.fp is not None
    image.fp.seek(-8 - 2 * len(image.getbands()), os.SEEK_CUR)
    return image.fp.read(2) == _SCAN and not image.info.get("progressive")
