"""A photo with its map laid over: clear where it is normal, yellow near the threshold, then red."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from core import Floats, UsageError
from core.files import replacing
from showtell.words.answers import Answer
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources.clips.sampling import Moment

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 1600
ANOMALIES = (0.5, 1.0, 2.0)
COLOURS = ((255, 255, 230), (230, 150, 0), (0, 0, 30), (0, 80, 105))
"""Red, green, blue and opacity, at each of those."""


def picture_of(answer: Answer) -> "Image":
    from PIL import Image

    frame = answer.photo if answer.time is None else Moment(Path(answer.path), answer.time)
    return Image.fromarray(PhotoRef(frame).open())


def heat_layer(heat: Floats, size: tuple[int, int]) -> "Image":
    """RGBA. One scale serves every photo, so a good one stays clear."""
    from PIL import Image

    smooth = np.asarray(Image.fromarray(heat).resize(size, Image.Resampling.BILINEAR))
    return Image.fromarray(
        np.dstack([np.interp(smooth, ANOMALIES, c) for c in COLOURS]).astype("B")
    )


def overlaid(photo: "Image", answer: Answer) -> "Image":
    """With a box around each spot that is over the threshold, in a photo that is too."""
    from PIL import Image, ImageDraw

    if answer.map is None or answer.size is None:
        return photo
    image = Image.alpha_composite(photo.convert("RGBA"), heat_layer(answer.map, photo.size))
    draw, scale, width = ImageDraw.Draw(image), photo.width / answer.size[0], photo.width // 500 + 1
    for spot in answer.spots if (answer.anomaly or 0) > 1 else ():
        corners = np.multiply(spot.box, scale) + np.array([-2, -2, 2, 2]) * width
        draw.rectangle(corners.tolist(), outline=(230, 0, 30), width=width)
    return image.convert("RGB")


class MapFolder:
    """Each photo's overlay is NAME.map.jpg, at the photo's own place under the paths given."""

    def __init__(self, folder: Path, roots: list[Path]) -> None:
        places = [root if root.is_dir() else root.parent for root in map(Path.absolute, roots)]
        beside = folder.resolve() in map(Path.resolve, places)
        if beside or any(folder.resolve().is_relative_to(root.resolve()) for root in roots):
            raise UsageError(
                f"{folder} is among the photos, so its maps would be tagged too. Choose a "
                "folder outside them."
            )
        self._folder, self._root = folder, os.path.commonpath(map(os.path.normpath, places))

    def add(self, answer: Answer) -> None:
        if answer.map is None:
            return
        photo = picture_of(answer)
        photo.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        path = self._folder / f"{os.path.relpath(answer.photo, self._root)}.map.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            overlaid(photo, answer).save(scratch, "JPEG", quality=88)
