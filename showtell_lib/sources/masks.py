"""Where a defect is in a photo: its mask, from a sheet's column or beside MVTec's folders."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from core import Floats, ShowtellError, UnreadableObject, read_image
from core.types import Flags
from showtell_lib.sources.labels import Photo

MASKS_FOLDER = "ground_truth"
FEW_LEVELS = 16
"""A mask with no more numbers its defects. One with more has soft edges, or was a JPEG."""
COVERED = 0.25
"""The share of a patch from which it shows the defect."""


def mask_beside(photo: Path) -> Path | None:
    """That of test/crack/007.png is ground_truth/crack/007_mask.png, in test or beside it."""
    kind = photo.absolute().parent
    places = (root / MASKS_FOLDER / kind.name for root in (kind.parent, kind.parent.parent))
    masks = (place / f"{photo.stem}{end}.png" for place in places for end in ("_mask", ""))
    return next(filter(Path.is_file, masks), None)


def marked_pixels(rows: Sequence[Photo], size: tuple[int, int]) -> Flags:
    """[height, width] those that one photo's masks and boxes mark."""
    marked = np.zeros(size[::-1], bool)
    for row in rows:
        if row.box:
            x0, y0, x1, y1 = (max(0, round(edge)) for edge in row.box)
            marked[y0:y1, x0:x1] = True
        if row.mask:
            marked |= _read_mask(row.mask, size)
    return marked


def coverage(marked: Flags, shape: tuple[int, int]) -> Floats:
    """[rows, columns] the share of each cell of a grid that is marked."""
    from PIL import Image

    image = Image.fromarray(marked.astype(np.float32))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.BOX))


def marked_patches(marked: Flags, shape: tuple[int, int]) -> Flags:
    """[patches] those that show the defect, or else the ones that show the most of it."""
    shares = coverage(marked, shape).ravel()
    return np.asarray((shares > 0) & (shares >= min(COVERED, shares.max() / 2)))


def _read_mask(path: Path, size: tuple[int, int]) -> Flags:
    """Light on black, whatever its levels, or else anything on white or on nothing."""
    from PIL import Image

    try:
        pixels = read_image(path)
    except UnreadableObject as error:
        raise ShowtellError(f"The mask {path} cannot be read: {error.reason}.") from error
    height, width = pixels.shape[:2]
    if abs(width * size[1] / (height * size[0]) - 1) > 0.02:
        raise ShowtellError(
            f"The mask {path} is {width} × {height}, and its photo is {size[0]} × {size[1]}. Give "
            "it the photo's shape."
        )
    # Where it is see-through, that alone says what was painted.
    with suppress(OSError), Image.open(path) as image:
        if image.has_transparency_data and image.size == (width, height):
            alpha = np.asarray(image.convert("RGBA"))[..., 3:]
            pixels = alpha if np.ptp(alpha) else pixels
    levels = pixels.max(axis=2)
    white = pixels.min(axis=2) > 247
    if white.mean() > 0.5 and np.hstack([*white[[0, -1]], *white.T[[0, -1]]]).mean() > 0.5:
        levels = levels if white.all() else 255 - pixels.min(axis=2)
    is_crisp = np.count_nonzero(np.bincount(levels.ravel())) <= FEW_LEVELS
    return coverage(levels > (0 if is_crisp else levels.max() // 2), size[::-1]) >= 0.5
