"""Learning from unlabelled photos, which fall into groups that the names fit only roughly.

Each word's mean is estimated from the photos that are guessed to have it, a photo's likeness to
that mean is added to its score, and the guesses are made again. What comes out is still one linear
layer, so a photo's score never depends on what else is scored with it.

Such methods go wrong where some words are rare or absent, which then claim a part of another's
photos. As in StatA (Zanella et al., 2025), a word's mean is held back until enough photos are
assigned to it. The whole effect is also made weaker, the less evenly the guesses are spread.
"""

import zlib

import numpy as np

from plugins.learners.lda.corrections import Array, logits

FEWEST_PHOTOS = 20
ROUNDS = 6
HELD_BACK = 3.0
"""How many photos halve a word's mean."""
EVENNESS = (0.6, 0.8)
"""The share of the words that the surer guesses in effect spread over. Each weight below goes from
its first value to its second as this does."""
LIKENESS = (4.8, 16.0)
"""Logits for a typical photo's likeness to itself."""
SHARE = (0.25, 0)
"""Of the logarithm of a word's share. In an uneven library, a rare word is likely to be absent."""
CENTRING = (0, 0.25)
"""How much of a name's mean score is taken off."""
FEWEST_AXES, WHITENING = 32, 0.75
LONE_REACH, LONE_MOST = 2.5, 4.0
"""Where no group stands out, a lone word goes to the photos within so many logits of its best, and
always to those that it fits by the second number."""

_last_axes: dict[tuple[int, int], tuple[Array, Array]] = {}


def distinct(library: Array) -> Array:
    """Without copies, whose rounding errors would pass for the ways in which photos differ."""
    probes = np.random.default_rng(0).standard_normal((library.shape[1], 6), np.float32)
    return np.asarray(
        library[np.sort(np.unique((library @ probes).round(2), return_index=True, axis=0)[1])]
    )


def adapted(layer: Array, library: Array, strength: float = 1) -> Array:
    """`layer` [classes, dim + 1], fitted to the groups in `library` [photos, dim]."""
    from scipy.special import entr, softmax

    if not len(library):
        return layer
    start, (centre, axes) = logits(layer, library), _axes(library, len(layer))
    z = (library - centre) @ axes
    votes = np.square(softmax(start, axis=1)).sum(axis=0)  # An absent word gets few sure guesses.
    evenness = np.exp(entr(votes / votes.sum()).sum()) / len(layer)
    weight, share, centring = (
        strength * np.interp(evenness, EVENNESS, ends) for ends in (LIKENESS, SHARE, CENTRING)
    )
    biases = -centring * start.mean(axis=0)
    scores = start = start + biases
    lengths = np.square(z).sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):
        assigned = softmax(scores, axis=1)
        sizes, sums = assigned.sum(axis=0), assigned.T @ z
        shares = share * np.log((sizes + 1) / (sizes.mean() + 1))
        # Each photo is left out of the means that it is compared with.
        likeness = (z @ sums.T - assigned * lengths) / (sizes + HELD_BACK - assigned)
        scores = start + weight * likeness + shares
    change = weight * sums / (sizes[:, None] + HELD_BACK) @ axes.T
    return np.asarray(layer + np.column_stack([change, biases + shares - change @ centre]))


def with_lone_threshold(layer: Array, library: Array) -> Array:
    """For one word against "none". A name fits all that is near its kind, as `heels` does any shoe,
    so the word is kept for the photos that it fits markedly better than the rest."""
    from sklearn.mixture import GaussianMixture

    if not len(library):
        return layer
    leads = logits(layer, library) @ [[1.0], [-1.0]]
    top = float(np.quantile(leads, 0.98))
    one = GaussianMixture(1).fit(leads)
    two = GaussianMixture(2, covariance_type="tied", means_init=[[np.median(leads)], [top]])
    two.set_params(tol=1e-5, max_iter=1000, random_state=0).fit(leads)
    least = min(top - LONE_REACH, LONE_MOST)
    if two.aic(leads) < one.aic(leads):
        upper = leads[two.predict(leads) == two.means_.argmax()]
        least = min(upper.min(initial=top), top - LONE_REACH / 2)
    return np.asarray(layer + np.pad([[0.0], [max(least, 0)]], [(0, 0), (layer.shape[1] - 1, 0)]))


def _axes(library: Array, classes: int) -> tuple[Array, Array]:
    """The centre, and [dim, axes] partly whitened principal directions, for lengths of about 1.

    The last are kept, since every fold of a cross-validation asks for the same.
    """
    count = min(max(FEWEST_AXES, 2 * classes), len(library) // 2, library.shape[1])
    if (key := (zlib.crc32(library.tobytes()), count)) in (last := dict(_last_axes)):
        return last[key]
    centred = library - (centre := library.mean(axis=0))
    # Subspace iteration is many times quicker than a whole decomposition.
    basis = np.random.default_rng(0).standard_normal((len(library), count + 32), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(centred @ (centred.T @ basis))[0]
    _, lengths, directions = np.linalg.svd(basis.T @ centred, full_matrices=False)
    axes = directions[:count].T / np.maximum(lengths[:count], 1e-6) ** WHITENING
    axes /= max(float(np.sqrt(np.square(centred @ axes).sum(axis=1).mean())), 1e-6)
    _last_axes.clear()
    _last_axes[key] = centre, axes
    return centre, axes
