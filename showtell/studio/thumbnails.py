"""Photos as the page gets them: decoded as the model sees them, and written again as JPEG.

So HEIC and TIFF show in any browser, and no file's own bytes ever leave.
"""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image

from core import UnreadableObject, read_image
from core.types import Pixels
from showtell_lib.sources.clips.sampling import Moment

SIDES = {"small": 400, "large": 1800}


def thumbnail(photo: Path | Moment, size: str) -> bytes | None:
    """None if the photo cannot be read."""
    side = SIDES[size]
    try:
        image = Image.fromarray(photo.read() if isinstance(photo, Moment) else _pixels(photo, side))
    except UnreadableObject:
        return None
    image.thumbnail((side, side))
    image.save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()


def _pixels(path: Path, side: int) -> Pixels:
    # A JPEG decodes many times faster at a fraction of its size. Any other file fails here.
    with suppress(Exception), Image.open(path, formats=["JPEG"]) as image:
        image.draft(None, (side, side))
        return read_image(image)
    return read_image(path)
