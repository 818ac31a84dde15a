"""Reading photos as people have them into upright RGB pixels."""

import threading
import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from core.errors import UnreadableObject
from core.types import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

_SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "TIFF": (".tif", ".tiff"),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "HEIF": (".heic", ".heif", ".hif"),
}
IMAGE_SUFFIXES = frozenset(suffix for group in _SUFFIXES_BY_FORMAT.values() for suffix in group)
"""In lower case. They tell photos from other files in a folder; a format is told by its content."""

MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras. It is checked before decoding."""

_PILLOW_SETTINGS = threading.Lock()


def read_image(thing: "Path | Image | Pixels") -> Pixels:
    """uint8[height, width, 3]: upright RGB, with white behind whatever is transparent.

    Of an animation or a file of several pages, this is the first picture.
    """
    from PIL import Image

    if isinstance(thing, np.ndarray):
        return _from_array(thing)
    if not isinstance(thing, Path | Image.Image):
        raise UnreadableObject(f"{thing!r:.60}", "not a path, a PIL image or an array of pixels")
    name = thing if isinstance(thing, Path) else getattr(thing, "filename", "") or "a PIL image"
    try:
        with _PILLOW_SETTINGS, warnings.catch_warnings():
            # Pillow warns of damaged metadata, which doesn't touch the pixels.
            warnings.simplefilter("ignore")
            # Its own limit is global, and lower than ours.
            limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
            try:
                if isinstance(thing, Image.Image):
                    return _decode(thing, name)
                with _open(thing) as image:
                    return _decode(image, name)
            finally:
                Image.MAX_IMAGE_PIXELS = limit
    except UnreadableObject:
        raise
    except Exception as error:  # Decoders raise errors of many kinds on a damaged file.
        raise UnreadableObject(name, _reason(error)) from error


def _open(path: Path) -> "Image":
    from PIL import Image, UnidentifiedImageError

    # Naming the formats keeps other documents from Pillow's rarer decoders, such as Ghostscript.
    try:
        return Image.open(path, formats=[name for name in _SUFFIXES_BY_FORMAT if name != "HEIF"])
    except UnidentifiedImageError:
        _register_heif()
        return Image.open(path, formats=["HEIF"])


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _decode(image: "Image", name: object) -> Pixels:
    _check_size(image.height, image.width, name)
    image.load()
    return np.asarray(_over_white(_eight_bits(_upright(image))))


def _upright(image: "Image") -> "Image":
    # ImageOps.exif_transpose also rewrites the metadata, and fails where that is malformed.
    from PIL.ExifTags import Base
    from PIL.Image import Transpose

    turns = {
        2: Transpose.FLIP_LEFT_RIGHT,
        3: Transpose.ROTATE_180,
        4: Transpose.FLIP_TOP_BOTTOM,
        5: Transpose.TRANSPOSE,
        6: Transpose.ROTATE_270,
        7: Transpose.TRANSVERSE,
        8: Transpose.ROTATE_90,
    }
    try:
        turn = turns.get(image.getexif().get(Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, OSError):
        turn = None
    return image if turn is None else image.transpose(turn)


def _eight_bits(image: "Image") -> "Image":
    """Deep grey images, scaled to a byte. Pillow's own conversion would clip them."""
    from PIL import Image

    if image.mode not in ("I", "F") and not image.mode.startswith("I;16"):
        return image
    stored = np.asarray(image)
    values = np.nan_to_num(stored.astype(np.float32))
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:  # 32-bit files state no range, so take the smallest usual one that holds the values.
        usual = (1.0, 255.0, 65535.0) if image.mode == "F" else (255.0, 65535.0)
        peak = float(values.max())
        white = next((level for level in usual if peak <= level), peak)
    grey = np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8)
    if "transparency" in image.info:
        grey[stored == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _over_white(image: "Image") -> "Image":
    from PIL import Image

    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image.convert("LA") if image.mode == "La" else image
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    backed = Image.new("RGB", image.size, "white")
    backed.paste(image, mask=image)
    return backed


def _from_array(pixels: Pixels) -> Pixels:
    from PIL import Image

    name = f"an array of {pixels.dtype}{list(pixels.shape)}"
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableObject(name, "pixels are uint8[height, width, 3], or grey, or RGBA")
    _check_size(pixels.shape[0], pixels.shape[1], name)
    return pixels if pixels.shape[2:] == (3,) else np.asarray(_over_white(Image.fromarray(pixels)))


def _check_size(height: int, width: int, name: object) -> None:
    if height * width > MAX_PIXELS:
        raise UnreadableObject(name, _too_large())
    if height * width == 0:
        raise UnreadableObject(name, "it has no pixels")


def _too_large() -> str:
    return f"larger than the limit of {MAX_PIXELS // 10**6} megapixels, so scale it down"


def _reason(error: Exception) -> str:
    from PIL import Image, UnidentifiedImageError

    if isinstance(error, UnidentifiedImageError):
        return "not an image"
    if isinstance(error, Image.DecompressionBombError):
        return _too_large()
    if isinstance(error, MemoryError):
        return "too large for the free memory, so scale it down"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return "the image is damaged or cut short"
