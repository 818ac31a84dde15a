"""The steps from a file to pixels, in order, and the reason when one fails."""

from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.Image import Transpose
from PIL.JpegImagePlugin import JpegImageFile

from core.errors import UnreadableObject
from core.images import bit_depth, colour_profiles, hdr, jpeg, tiff, transparency
from core.images.formats import DAMAGED, SUFFIXES_BY_FORMAT, TOO_LARGE, Frame, Refusal, check_size
from core.images.pillow_settings import PILLOW_SETTINGS
from core.types import Pixels

# Naming the formats keeps other documents from Pillow's rarer decoders, such as Ghostscript.
_PILLOW_FORMATS = [name for name in SUFFIXES_BY_FORMAT if name != "HEIF"]
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_TOP_LAST = (3, 4, 6, 7)
"""The orientations that bring the stored top row to the bottom or to the right."""
_STRIP_PIXELS = 2**20


def decode(thing: Path | Image.Image, enough: int = 0) -> Pixels:
    name = thing if isinstance(thing, Path) else getattr(thing, "filename", "") or "a PIL image"
    try:
        with PILLOW_SETTINGS:
            if isinstance(thing, Path):
                return _from_file(thing, enough)
            check_size(thing.height, thing.width)
            thing.load()
            return _shown(thing)
    except Exception as error:  # Decoders raise errors of many kinds on a damaged file.
        raise UnreadableObject(name, _reason(error)) from error


def frame(path: Path) -> Frame:
    try:
        with PILLOW_SETTINGS, open_file(path) as image:
            orientation = _orientation(image)
            # Of a TIFF, Pillow gives the upright size already.
            swapped = orientation > 4 and image.format != "TIFF"
            width, height = image.size[::-1] if swapped else image.size
            return Frame(width, height, orientation)
    except Exception as error:
        raise UnreadableObject(path, _reason(error)) from error


def from_array(pixels: Pixels) -> Pixels:
    try:
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
            raise Refusal("pixels are uint8[height, width, 3], or grey, or RGBA")
        check_size(pixels.shape[0], pixels.shape[1])
    except Refusal as refusal:
        name = f"an array of {pixels.dtype}{list(pixels.shape)}"
        raise UnreadableObject(name, str(refusal)) from None
    return pixels if pixels.shape[2:] == (3,) else _shown(Image.fromarray(pixels))


def _from_file(path: Path, enough: int) -> Pixels:
    with open_file(path) as image:
        check_size(image.height, image.width)
        if isinstance(image, JpegImageFile):
            if enough:
                image.draft(None, (enough, enough))
            return _shown(jpeg.loaded(image, path))
        if tiff.is_misread(image):
            return _shown(tiff.read_samples(path))
        deep_colour = bit_depth.has_deep_colour(image)  # Loading forgets it.
        image.load()
        code_points = hdr.code_points_in(path, image)
        if deep_colour and not code_points:
            bit_depth.rescale_colour(image, path)
        return _shown(image, code_points)


def open_file(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        if tiff.is_tiff(path):
            return tiff.read_samples(path)
        import pi_heif

        with path.open("rb") as file:
            if not pi_heif.is_supported(file.read(16)):
                raise
        heif: Image.Image = pi_heif.HeifImageFile(path)
        return heif


def _shown(stored: Image.Image, code_points: hdr.CodePoints | None = None) -> Pixels:
    """A loaded image's pixels. The image itself is left as it is."""
    image, alpha = transparency.split(bit_depth.to_eight_bits(stored))
    if code_points := code_points or hdr.code_points_of(stored.info):
        image = hdr.to_srgb(image.convert("RGB"), code_points)
    else:
        image = colour_profiles.to_srgb(image, stored.info)
    if alpha is not None:
        image = transparency.flattened(image, alpha)
    return _upright(image, _orientation(stored))


def _upright(image: Image.Image, orientation: int) -> Pixels:
    """Copied strip by strip. Turning a whole image and making it an array takes three copies."""
    width, height = image.size
    pixels = np.empty((width, height, 3) if orientation > 4 else (height, width, 3), np.uint8)
    turn, rows = _TURNS.get(orientation), max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        strip = image.crop((0, top, width, bottom))
        start, end = (height - bottom, height - top) if orientation in _TOP_LAST else (top, bottom)
        place = pixels[:, start:end] if orientation > 4 else pixels[start:end]
        place[:] = np.asarray(strip if turn is None else strip.transpose(turn))
    return pixels


def _orientation(image: Image.Image) -> int:
    # ImageOps.exif_transpose also rewrites the metadata, and fails where that is malformed.
    try:
        orientation = image.getexif().get(Base.Orientation, 1)
        return int(orientation) if orientation in _TURNS else 1
    except (SyntaxError, ValueError, TypeError, OSError):
        return 1


def _reason(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, UnidentifiedImageError):
        return "not an image"
    if isinstance(error, Image.DecompressionBombError):
        return TOO_LARGE
    if isinstance(error, MemoryError):
        return "too large for the free memory, so scale it down"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return DAMAGED
