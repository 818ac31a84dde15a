"""JPEG files that lack their end marker, told apart from those that lack pixels too."""

import io
import os
import re
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from core.images.formats import DAMAGED, Refusal

_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_FILLER = b"\x6d\xb5\x92\x4b" * 64
# A decoder that waits for a restart marker passes over anything else.
_RESTARTS = b"".join(bytes([0xFF, 0xD0 + number]) + _FILLER for number in range(8))
_OWN_ZEROS = 1
"""An unfinished download may be padded with zeros. This many may be the picture's own."""


def loaded(image: JpegImageFile, path: Path) -> Image.Image:
    """The picture of a file that has just been opened, if the file holds all of it.

    Given an end marker, the decoder makes up whatever is missing, and Pillow hides its warning. So
    a file with none is decoded with two different endings: they agree only if neither was needed.
    """
    assert image.fp is not None
    header = image.fp.tell()
    image.fp.seek(-len(_END), os.SEEK_END)
    if image.fp.read() == _END or _END in (content := path.read_bytes())[header:]:
        image.load()
        return image
    content = content[: len(content.rstrip(b"\0")) + _OWN_ZEROS].removesuffix(b"\xff")
    scans = content[content.rfind(_SCAN, 0, header) :]
    if image.info.get("progressive") and not _has_every_scan(scans, len(image.getbands())):
        raise Refusal(DAMAGED)
    plain, filled = (
        JpegImageFile(io.BytesIO(content + ending + _END)) for ending in (b"", _FILLER + _RESTARTS)
    )
    if plain.tobytes() != filled.tobytes():
        raise Refusal(DAMAGED)
    return plain


def _has_every_scan(scans: bytes, channels: int) -> bool:
    """Whether a progressive file's scans reach the last bit of each channel's 64 coefficients."""
    finished = 0
    for scan in re.finditer(_SCAN + rb"\0.([\x01-\x04])", scans, re.DOTALL):
        count = scan[1][0]
        first, last, bits = scans[scan.end() + 2 * count :][:3]
        finished += 0 if bits & 0x0F else count * (last - first + 1)
    return finished >= 64 * channels
