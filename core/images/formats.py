"""The formats that are read, and how large a photo may be."""

from typing import NamedTuple

SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "TIFF": (".tif", ".tiff"),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "HEIF": (".heic", ".heif", ".hif"),
}
IMAGE_SUFFIXES = frozenset(suffix for group in SUFFIXES_BY_FORMAT.values() for suffix in group)
"""In lower case. They tell photos from other files in a folder; a format is told by its content."""

MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras. It is checked before decoding."""

DAMAGED = "the image is damaged or cut short"
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels, so scale it down"


class Frame(NamedTuple):
    """The size of the upright photo, and the EXIF orientation that makes it so."""

    width: int
    height: int
    orientation: int


class Refusal(Exception):
    """Why a picture is not read, in words that can follow its name."""


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Refusal(TOO_LARGE)
    if height * width == 0:
        raise Refusal("it has no pixels")
