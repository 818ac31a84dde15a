"""Where a photo departs from normal: boxes around the hot parts of its map."""

import numpy as np

from showtell.words.answers import DIGITS, Spot
from showtell.words.decisions.inspector import Inspected

MOST_SPOTS = 10


def spots_of(inspected: Inspected) -> list[Spot]:
    """Each patch of the map that is above 1 with its like neighbours, or else the hottest."""
    from scipy import ndimage

    heat, spots = inspected.map, []
    least = min(1.0, float(heat.max()))
    parts, count = ndimage.label(heat >= least, np.ones((3, 3)))
    peaks = np.array(ndimage.maximum(heat, parts, range(1, count + 1)))
    width, height = np.divide(inspected.size, heat.shape[::-1])
    for part in np.argsort(-peaks, kind="stable")[:MOST_SPOTS]:
        # The box is around its hotter half, or one deep flaw's would take in much else.
        rows, columns = np.nonzero((parts == part + 1) & (heat >= (least + peaks[part]) / 2))
        corners = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        x0, y0, x1, y1 = np.round(np.multiply(corners, [width, height] * 2), 1).tolist()
        spots.append(Spot(box=(x0, y0, x1, y1), score=round(float(peaks[part]), DIGITS)))
    return spots
