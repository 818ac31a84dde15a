"""Reading photos into upright sRGB pixels, as a viewer shows them.

Pillow is imported only when a photo is read.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from core.errors import UnreadableObject
from core.images.formats import IMAGE_SUFFIXES, MAX_PIXELS, Frame
from core.types import Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["DECODING_VERSION", "IMAGE_SUFFIXES", "MAX_PIXELS", "Frame", "read_frame", "read_image"]

DECODING_VERSION = 3
"""Part of the key of whatever is cached from pixels. Raise it when any file's pixels change."""


def read_image(thing: "Path | Image | Pixels", enough: int = 0) -> Pixels:
    """uint8[height, width, 3]: upright sRGB, with nothing left transparent.

    Of an animation or a file of several pages, this is the first picture. Several threads may call
    it at once. With `enough`, a JPEG file may come smaller and sooner, with sides of that or more.
    """
    from PIL import Image

    from core.images import decoding

    if isinstance(thing, np.ndarray):
        return decoding.from_array(thing)
    if not isinstance(thing, Path | Image.Image):
        raise UnreadableObject(f"{thing!r:.60}", "not a path, a PIL image or an array of pixels")
    return decoding.decode(thing, enough)


def read_frame(path: Path) -> Frame:
    """The size of what `read_image` gives, from the file's header where that is enough."""
    from core.images import decoding

    return decoding.frame(path)
