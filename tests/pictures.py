"""Pictures and perceivers for the tests of perceiving and of export."""

import numpy as np
from PIL import Image

from core import Registry


def picture(height, width, seed=0):
    """Smooth colours under grain, which shows a resizer that aliases."""
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(40, 200, (5, 5, 3), np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BILINEAR))
    return smooth + random.integers(0, 30, smooth.shape, np.uint8)


def perceiver(name, model, device="cpu", progress=None, **settings):
    """A perceiver of a local checkpoint, at its own size unless one is given."""
    settings = {"model": str(model), "size": None, **settings}
    return Registry.installed().perceivers[name].create(settings, device=device, progress=progress)
