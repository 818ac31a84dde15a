"""A word with one or two photos, beside well-known ones. It may be a slip, so it claims little.

The other words are learned as if it were not there. It then takes the scores of the word that its
photos would have had, plus a term that is positive only for photos much like its own.
"""

import numpy as np

from core import unit_rows
from plugins.learners.lda.corrections import Array, logits

LEAD = 3.0
"""In logits, on its own photos."""
BEYOND_OTHERS = 0.25
"""It begins this far along from the most alike of the other photos to its own."""
NEAR, ENOUGH_OTHERS = 0.9, 10
"""With few other photos to go by, it also needs this share of its own photos' cosine."""


def near_only(layer: Array, own: Array, others: Array, library: Array) -> Array:
    """[dim + 1] the word's row, beside the others' `layer`. All photos are of unit length."""
    (direction,) = unit_rows(own.mean(axis=0, keepdims=True))
    top = float((own @ direction).min())
    nearest = float((others @ direction).max(initial=0))
    if len(library):  # A few of these may truly have the word.
        nearest = max(nearest, float(np.quantile(library @ direction, 0.97)))
    edge = nearest + BEYOND_OTHERS * (top - nearest)
    if len(others) + len(library) < ENOUGH_OTHERS:
        edge = max(edge, NEAR * top)
    # A mislabelled copy of another photo leaves no room, and the word keeps to its own.
    slope = LEAD / max(top - edge, 0.01)
    host = logits(layer, own).mean(axis=0).argmax()
    return np.asarray(layer[host] + np.append(slope * direction, LEAD - slope * top))
