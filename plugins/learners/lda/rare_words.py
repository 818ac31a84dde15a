"""A word with one or two photos, beside well-known ones. It may be a slip, so it claims little.

The other words are learned as if it were not there. It then takes the scores of the word that its
photos would have had, plus a term that is positive only for photos much like its own.
"""

import numpy as np

from core import unit_rows
from plugins.learners.lda.corrections import Array, logits

LEAD = 3.0
"""In logits, on its own photos."""
KIN, BEYOND = (0, 8), (0.9, 0.25)
"""It begins some way along from the most alike of the other photos to its own. With no photo of
the same guess to go by, that is nearly all the way, and with eight it is a quarter."""


def near_only(layer: Array, own: Array, others: Array, library: Array) -> Array:
    """[dim + 1] the word's row, beside the others' `layer`. All photos are of unit length."""
    known = len(others) + len(library)
    centre = (others.sum(axis=0) + library.sum(axis=0)) / max(known, 1)
    # Only the signs are kept, or an exported model would hold a photo's features.
    (direction,) = unit_rows(np.sign(own.mean(axis=0, keepdims=True) - centre))
    top, rivals = float((own @ direction).min()), (others @ direction).tolist()
    if len(library):  # A few of these may truly have the word.
        rivals.append(float(np.quantile(library @ direction, 0.97)))
    host = logits(layer, own).mean(axis=0).argmax()
    kin = sum((logits(layer, photos).argmax(axis=1) == host).sum() for photos in (others, library))
    along = float(np.interp(kin, KIN, BEYOND))
    edge = (nearest := max(rivals, default=0)) + along * (top - nearest)
    # A mislabelled copy of another photo leaves no room, and the word keeps to its own.
    slope = LEAD / max(top - edge, 0.01)
    return np.asarray(layer[host] + np.append(slope * direction, LEAD - slope * top))
