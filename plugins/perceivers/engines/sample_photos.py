"""Real photos to tune and check an engine on, without a download or any photo of the user's.

They are the samples that scikit-image and scikit-learn install. Noise would not do: a network's
outliers appear only on real pictures.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from core import ShowtellError, read_image
from core.types import Pixels
from plugins.perceivers.engines.framing import Framing

SKIMAGE, SKLEARN = "skimage/data", "sklearn/datasets/images"

TUNING = [
    f"{SKIMAGE}/{name}"
    for name in (
        *("astronaut.png", "brick.png", "chelsea.png", "coffee.png"),
        *("color.png", "horse.png", "motorcycle_left.png", "page.png"),
    )
]
CHECKING = [
    *(f"{SKLEARN}/{name}" for name in ("china.jpg", "flower.jpg")),
    *(f"{SKIMAGE}/{name}" for name in ("coins.png", "ihc.png", "logo.png", "rocket.jpg")),
]


def sample_squares(names: list[str], size: int) -> Pixels:
    """uint8[n, 3, size, size], of those of `names` that the installed versions have."""
    frame = Framing(size, "squash", "bicubic").start()
    squares = [frame(read_image(path)) for name in names if (path := _installed(name))]
    if len(squares) < 2:
        raise ShowtellError(
            "scikit-image's sample photos are missing, and an engine is checked on them. Install "
            "it again, or set the perceiver's precision=float32."
        )
    return np.stack(squares)


def _installed(name: str) -> Path | None:
    package, _, inside = name.partition("/")
    spec = find_spec(package)
    path = Path(spec.origin).parent / inside if spec and spec.origin else None
    return path if path and path.is_file() else None
