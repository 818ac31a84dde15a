"""From a trace to pixels: noise is smoothed, the object takes its colour, and light is exposed."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from plugins.support.rendering.requests import Triple
from plugins.support.rendering.scene import LEVELS, Geometry, grown
from plugins.support.rendering.sdf import Floats

# Linear light above this is compressed towards 1, as film does, and not clipped.
SHOULDER = 0.6


def denoise(radiance: Floats, geometry: Geometry) -> Floats:
    """Average each pixel with neighbours that lie on the same surface and look alike.

    Open floor has only soft shadows on it, so it is smoothed much more than the object. The filter
    never sees the material.
    """
    from scipy.ndimage import gaussian_filter, median_filter

    floor = 1 - grown(geometry.on_object, 1)
    spread = (len(radiance) / 60, len(radiance) / 60, 0)
    open_floor = gaussian_filter(radiance * floor, spread) / (gaussian_filter(floor, spread) + 1e-9)
    radiance = np.where(floor > 0, open_floor, radiance)

    size, reach = len(radiance), 2
    # Likeness is judged after a median, or a lone bright pixel would find nothing to average with.
    typical = median_filter(radiance, (3, 3, 1))
    tone = np.sqrt(typical / (1 + typical))
    guide = np.concatenate([geometry.normal / 0.35, geometry.position / 0.2, tone / 0.05], axis=-1)
    margin = ((reach, reach), (reach, reach), (0, 0))
    guides, radiances = np.pad(guide, margin, "edge"), np.pad(radiance, margin, "edge")
    total, weights = np.zeros_like(radiance), np.zeros_like(floor)
    for row, column in product(range(2 * reach + 1), repeat=2):
        window = np.s_[row : row + size, column : column + size]
        unlike = ((guides[window] - guide) ** 2).sum(axis=-1, keepdims=True)
        weight = np.exp(-(unlike + ((row - reach) ** 2 + (column - reach) ** 2) / 1.3**2) / 2)
        total += weight * radiances[window]
        weights += weight
    return total / weights


def tint(radiance: Floats, color: Triple) -> Floats:
    """Linear RGB for an object of this sRGB colour, from its radiance at the three `LEVELS`.

    A path that is coloured k times carries albedo**k. Each pixel is taken to be untinted light
    plus a blend of two neighbouring powers, chosen to pass through all three levels.
    """
    srgb = np.array(color, np.float32)
    albedo = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    # Both as shares of the top level.
    albedo, level = albedo / LEVELS[2], np.float32(LEVELS[1] / LEVELS[2])
    untinted, middle, top = np.split(radiance, 3, axis=-1)
    tinted = np.maximum(top - untinted, 1e-9)
    share = np.clip((middle - untinted) / tinted, level**8, level)
    power = np.maximum(np.floor(np.log(share) / np.log(level)), 1)
    blend = np.clip((1 - share / level**power) / (1 - level), 0, 1)
    return np.asarray(untinted + tinted * albedo**power * (1 - blend + blend * albedo))


def expose(linear: Floats, brightness: float) -> NDArray[np.uint8]:
    """Opaque sRGB pixels, [height, width, 4], with every light scaled by `brightness`."""
    light = np.maximum(linear * brightness, 0)
    excess = np.maximum(light - SHOULDER, 0)
    light = light - excess + (1 - SHOULDER) * np.tanh(excess / (1 - SHOULDER))
    srgb = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.array(np.rint(255 * np.dstack([srgb, np.ones_like(srgb[..., 0])])), np.uint8)
