"""Converting to sRGB by an embedded ICC profile, or by a PNG's gamma."""

import io
import itertools
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageCms
from PIL.ImageCms import Flags

_UNSEEN = 2
"""A profile that moves no colour by more levels than this is taken for sRGB, and skipped."""


def to_srgb(image: Image.Image, info: Mapping[Any, Any]) -> Image.Image:
    """An RGB image, from one with no transparency and the metadata of its file."""
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    profile, gamma = info.get("icc_profile"), info.get("gamma")
    if profile and isinstance(profile, bytes):
        if (transform := _transform(profile, image.mode)) and image.mode == "L":
            greys = transform.apply(Image.frombytes("L", (256, 1), bytes(range(256))))
            image = image.point(list(greys.getchannel("G").tobytes()))
        elif transform:
            return transform.apply(image)
    elif gamma and "srgb" not in info and abs(gamma * 2.2 - 1) > 0.05:
        levels = [round(255 * (level / 255) ** (1 / (gamma * 2.2))) for level in range(256)]
        image = image.point(levels * len(image.getbands()))
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if it would change nothing, or if the profile is damaged or made for another mode."""
    try:
        transform = ImageCms.ImageCmsTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
            mode,
            "RGB",
            # Threads share the transform, so it must remember nothing. Optimising bends dark greys.
            flags=Flags.NOCACHE | (Flags.NOOPTIMIZE if mode == "L" else Flags.NONE),
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    colours = list(itertools.product(range(0, 256, 51), repeat=Image.getmodebands(mode)))
    probe = Image.frombytes(mode, (len(colours), 1), np.array(colours, np.uint8).tobytes())
    moved = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(moved).max() > _UNSEEN else None
