"""The kinds of photo in a library, each with a suggested name.

A sample is clustered by Ward's method, in its main directions, after each photo has been drawn
towards its neighbours. The number of groups is the one with the best silhouette.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from core import Perceiver, TextTower, UsageError, text_slice, unit_rows
from core.types import Floats, Ints
from showtell.exploring import neighbours
from showtell.words.decisions.nouns import embed_nouns, nouns
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef

SAMPLE, DIRECTIONS, NEIGHBOURS = 3000, 64, 5
WHITENING = 0.25
"""The power of its spread by which a direction is divided."""
PHOTOS_A_GROUP, MOST_GROUPS = 6, 200
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white")


def find_groups(
    percepts: Iterable[Percept], perceiver: Perceiver, count: int | None = None
) -> list[tuple[str, list[PhotoRef]]]:
    """Each group's name and photos. The largest group is first, and its most typical photo."""
    from sklearn.utils.extmath import randomized_svd

    if count is not None and count < 1:
        raise UsageError(f"There cannot be {count} groups. Ask for 1 or more.")
    photos, unit = neighbours.gathered(percepts)
    if not photos:
        return []
    mean = (some := neighbours.sample(unit, SAMPLE)).mean(axis=0)
    _, spreads, axes = randomized_svd(some - mean, DIRECTIONS, random_state=0)
    points = neighbours.projected(unit, mean, axes.T / (spreads + 1e-6) ** WHITENING)
    some = neighbours.sample(points, SAMPLE)
    near = neighbours.nearest(points, some, min(NEIGHBOURS, 1 + len(some) // 10))
    points = unit_rows(points / 2 + sum(some[column] for column in near.T) / near.shape[1])
    labels = _clustered(some := neighbours.sample(points, SAMPLE), count)
    centres = unit_rows(np.array([some[labels == one].mean(axis=0) for one in np.unique(labels)]))
    labels = neighbours.nearest(points, centres, 1)[:, 0]
    order = np.argsort(-np.einsum("ij,ij->i", points, centres[labels]), kind="stable")
    groups = [order[labels[order] == label] for label, _ in Counter(labels.tolist()).most_common()]
    means = np.array([neighbours.sample(unit[rows[:SAMPLE]], SAMPLE).mean(0) for rows in groups])
    names = _names(means, perceiver)
    return [(name, [photos[row] for row in rows]) for name, rows in zip(names, groups, strict=True)]


def _clustered(points: Floats, count: int | None) -> Ints:
    from scipy.cluster.hierarchy import fcluster, linkage
    from sklearn.metrics import silhouette_score

    if len(points) < 3:
        return np.arange(len(points)) % (count or 1)
    tree, most = linkage(points, "ward"), np.clip(len(points) // PHOTOS_A_GROUP, 2, MOST_GROUPS)
    counts = [count] if count else np.unique(np.geomspace(2, most, 30).round().astype(int)).tolist()
    distances = np.maximum(1 - points @ points.T, 0)
    np.fill_diagonal(distances, 0)

    def silhouette(labels: Ints) -> float:
        several = 1 < labels.max() < len(labels)
        return silhouette_score(distances, labels, metric="precomputed") if several else 0

    return np.asarray(max((fcluster(tree, one, "maxclust") for one in counts), key=silhouette))


def _names(means: Floats, tower: Perceiver) -> list[str]:
    """The likeliest general noun. Groups that share one get a colour, and then a number."""
    names = ["group"] * len(means)
    if isinstance(tower, TextTower) and tower.embeds_text:
        known, columns = nouns(), text_slice(directions := embed_nouns(tower))
        names = [known[at] for at in (means[:, columns] @ directions[:, columns].T).argmax(axis=1)]
        for at in [at for at, name in enumerate(names) if names.count(name) > 1]:
            options = [f"{colour} {names[at]}" for colour in COLOURS]
            texts = unit_rows(tower.embed_text([f"a photo of a {one}." for one in options]))
            names[at] = options[(texts @ means[at]).argmax()]
    return [
        f"{name} {names[: at + 1].count(name)}" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]
