"""Fitting a detector to the taught photos' regions: two ridge regressions, and a threshold.

One predicts how well a region fits an object, and the other how far its edges are from that
object's. Rare words count as much as common ones, and the first starts from the perceiver's own
sense of what is an object.

People leave some objects without a box. So the background has half the weight, the loss is squared
and not logistic, and the threshold maximises recall² / claims (Lee and Liu, 2003). Unlike F1, that
peaks at the same place whatever share of the objects has a box.
A photo that is labelled a box at a time says nothing of its other objects. So the photos that were
labelled as a whole set the threshold, and away from its boxes it keeps the scores that they give
it. Without those, whatever looks like an object has hardly any weight as background.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
from more_itertools import map_reduce, partition
from numpy.typing import NDArray

from core import Floats, Memory, WordText
from core.boxes import SAME_OBJECT, inside, match_boxes, overlaps, suppress_overlaps
from core.prompts import prompts
from core.types import Flags
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.detector import NEAR, Detector, moved, sides_of
from showtell.words.results import Quality
from showtell.words.storage.records import (
    DETECTOR,
    SCENES,
    Example,
    Family,
    is_background,
    read_all,
    read_examples,
)
from showtell.words.storage.scenes import Scene, chosen_scenes
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.space import FeatureSpace

Array: TypeAlias = NDArray[Any]
Label: TypeAlias = tuple[str, str]

MOVABLE = 0.4
"""The overlap with an object from which a region has its edges corrected."""
FIT_PENALTY, EDGES_PENALTY = 5.0, 3.0
"""Of the ridges, on centred features that are scaled to a mean squared length of 1."""
PRIOR_WEIGHT = 0.01
"""Of the perceiver's own objectness, in its standard deviations."""
BACKGROUND_WEIGHT, DOUBTED_WEIGHT, REJECTED_WEIGHT = 0.5, 0.1, 10.0
"""Of a plain region, one that may be an object with no box yet, and one labelled none."""
FOLDS = 5
USUAL_SHARE, USUAL_WORTH, USUAL_SLOPE = 0.7, 5, 12.0
"""Before any photo can be left out, the threshold is this share of the taught objects' score. That
counts for as much as so many objects that were left out. Their own score is then at these log odds
times the rest of the share."""
TOLD_LOG_ODDS = 2.2
"""Added to a name's. Detectors that read text are shy, and 0.1 is their usual threshold."""


@attrs.frozen(eq=False)
class Labelled:
    scene: Scene
    objects: Sequence[Example]
    rejected: Sequence[Example] = ()
    """The boxes that were labelled none."""

    @classmethod
    def of(cls, scene: Scene, examples: Sequence[Example]) -> "Labelled":
        boxed = [one for one in examples if one.box]
        by_kind = map_reduce(boxed, lambda one: is_background(one.labels))
        return cls(scene, by_kind.get(False, []), by_kind.get(True, []))

    @property
    def boxes(self) -> Floats:
        return _boxes(self.objects)


class Scaling(NamedTuple):
    means: Floats
    scale: float
    prior: float
    """The weight that the first feature has before any object is seen."""


def refit_detector(
    memory: Memory, families: Mapping[str, Family], space: FeatureSpace, extractor: FeatureExtractor
) -> None:
    """From the saved examples and scenes. A scene goes with its last example."""
    if not space.objects:
        return
    examples = map_reduce(read_examples(memory).values(), lambda one: one.hash)
    for key in set(memory.names(SCENES)) - set(examples):
        memory.remove(SCENES, key)
    labels = {key: [one.labels for one in examples[key]] for key in sorted(memory.names(SCENES))}
    chosen = read_all(memory, SCENES, sorted(chosen_scenes(labels)))
    photos = [Labelled.of(Scene.from_entry(entry), examples[key]) for key, entry in chosen.items()]
    moves = np.zeros((space.dim, 4), np.float32)
    detector = Detector(weights=moves, biases=moves[0], threshold=0.5)
    if any(one.objects for one in photos):
        detector = fit_detector(photos)
    told = [
        prompt
        for one in families.values()
        for word, description in one.descriptions.items()
        if word not in one.counts
        for prompt in prompts(WordText(one.plain(word), one.noun, description))
    ]
    if told:
        names = extractor.embed_text(told, space, "Teach it with boxes.")
        # They keep their own threshold, whatever the boxes have made of the detector's.
        bias = TOLD_LOG_ODDS + np.log(detector.threshold / (1 - detector.threshold))
        detector = attrs.evolve(
            detector,
            weights=np.hstack([detector.weights, names.T]),
            biases=np.append(detector.biases, np.full(len(told), bias, np.float32)),
        )
    if len(detector.biases) > 4:
        memory.write(DETECTOR, DETECTOR, detector.to_entry())
    else:
        memory.remove(DETECTOR, DETECTOR)


def fit_detector(photos: Sequence[Labelled]) -> Detector:
    """Its threshold and probabilities come from photos that were left out, if there are two."""
    rarities, partly = _rarities(photos), []
    if any(one.scene.whole and one.objects for one in photos):
        partly, photos = map(list, partition(lambda one: one.scene.whole, photos))
    scaling, rarities = _scaling(photos), rarities | _rarities(photos)
    # Dealt out with the empty photos last, so that every fold has objects to learn from.
    photos = sorted(photos, key=lambda one: not one.objects)
    count = min(FOLDS, sum(bool(one.objects) for one in photos))
    folds = [_sums(photos[fold::count], scaling, rarities) for fold in range(count)]
    totals = [np.sum(parts, axis=0) for parts in zip(*folds, strict=True)]
    weights, biases = _solved(totals, scaling)
    taught = np.stack([one.features for photo in photos for one in photo.objects])
    level = max(float((taught @ weights[:, 4] + biases[4]).mean()), 1e-3)
    least, slope, quality = USUAL_SHARE * level, USUAL_SLOPE / level, {}
    offset = -slope * least

    if count > 1:
        marked = []
        for fold, own in enumerate(folds):
            layer = _solved(
                [total - part for total, part in zip(totals, own, strict=True)], scaling
            )
            marked += [_marked(photo, *layer) for photo in photos[fold::count]]
        scores, hits = map(np.hstack, zip(*marked, strict=True))
        if found := int(hits.sum()):
            least += (_best_cut(scores, hits) - least) * found / (found + USUAL_WORTH)
        offset = -slope * least
        claimed = scores > least
        measured = Quality.of(int(hits[claimed].sum()), len(taught), int(claimed.sum()))
        quality = attrs.asdict(attrs.evolve(measured, precision=None, f1=None))
        # Elsewhere a miss may be an object with no box yet, and says nothing of the odds.
        if all(one.scene.whole for one in photos):
            quality = attrs.asdict(measured)
            if USUAL_WORTH <= found < len(hits):
                odds = Calibration.fit(scores[:, None], (~hits).astype(np.int64), balanced=False)
                slope, offset = float(odds.scales[0]), float(odds.biases[0] - odds.biases[1])
    if partly:
        more = _sums(partly, scaling, rarities, (weights[:, 4], biases[4]))
        weights, biases = _solved([a + b for a, b in zip(totals, more, strict=True)], scaling)
    weights[:, 4], biases[4] = slope * weights[:, 4], slope * biases[4] + offset
    threshold = round(1 / (1 + float(np.exp(-np.clip(slope * least + offset, -12, 12)))), 6)
    return Detector(weights=weights, biases=biases, threshold=threshold, quality=quality)


def _boxes(examples: Sequence[Example]) -> Floats:
    return np.array([one.box for one in examples], np.float32).reshape(-1, 4)


def _scaling(photos: Sequence[Labelled]) -> Scaling:
    features = [one.scene.regions.features for one in photos]
    means = np.mean([rows.mean(axis=0) for rows in features], axis=0)
    variances = np.mean([np.square(rows - means).mean(axis=0) for rows in features], axis=0) + 1e-12
    return Scaling(
        means, float(variances.sum() ** -0.5), float(PRIOR_WEIGHT * variances[0] ** -0.5)
    )


def _rarities(photos: Sequence[Labelled]) -> dict[Label, float]:
    """By family and label, a weight that gives each label's regions an equal total."""
    sizes: Counter[Label] = Counter()
    for photo in photos:
        near = (overlaps(photo.boxes, photo.scene.regions.boxes) > NEAR).sum(axis=1)
        for one, regions in zip(photo.objects, near.tolist(), strict=True):
            sizes.update(dict.fromkeys(one.labels.items(), max(regions, 1)))
    usual = map_reduce(sizes, lambda label: label[0], sizes.__getitem__, np.mean)
    return {label: float(usual[label[0]]) / size for label, size in sizes.items()}


def _background_weights(photo: Labelled) -> Array:
    regions = photo.scene.regions

    def on(boxes: Floats) -> Flags:
        return np.asarray((overlaps(regions.boxes, boxes) > SAME_OBJECT).any(axis=1))

    weights = np.full(len(regions.boxes), BACKGROUND_WEIGHT)
    if not photo.scene.whole:
        weights[on(regions.proposals())] = DOUBTED_WEIGHT
    weights[inside(regions.boxes, photo.scene.vague)] = 0
    weights[on(_boxes(photo.rejected))] = REJECTED_WEIGHT
    return weights


def _sums(
    photos: Sequence[Labelled],
    scaling: Scaling,
    rarities: Mapping[Label, float],
    kept: tuple[Floats, Floats] | None = None,
) -> list[Floats]:
    """XᵀWX and XᵀWY for the edges, and for the fit. X has a last column of ones.

    `kept` is the weights and the bias whose scores hold wherever no box says otherwise.
    """
    dim = len(scaling.means) + 1
    sums = [np.zeros((dim, columns), np.float32) for columns in (dim, 4, dim, 1)]
    for photo in photos:
        regions = photo.scene.regions
        centred = regions.features - scaling.means
        true = np.vstack([photo.boxes, np.zeros((1, 4), np.float32)])  # For a photo with none.
        near = overlaps(regions.boxes, true)
        nearest, overlap = near.argmax(axis=1), near.max(axis=1)
        # An object's best region gets 1, or words whose boxes are drawn loosely would score low.
        best = np.maximum(near.max(axis=0), SAME_OBJECT)[nearest]
        fits = ((overlap - NEAR) / (best - NEAR)).clip(0)
        if kept:
            rejected = overlaps(regions.boxes, _boxes(photo.rejected)) > SAME_OBJECT
            unsaid = (overlap < NEAR) & ~rejected.any(axis=1)
            fits = np.where(unsaid, regions.features @ kept[0] + kept[1], fits)
        fits -= scaling.prior * centred[:, 0]
        moves = (true[nearest] - regions.boxes) / np.maximum(sides_of(regions.boxes), 1)
        rarity = [max(rarities[label] for label in one.labels.items()) for one in photo.objects]
        weights = np.where(
            overlap > NEAR, np.array([*rarity, 0])[nearest], _background_weights(photo)
        )
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        x = np.pad(centred * scaling.scale, ((0, 0), (0, 1)), constant_values=1) * roots
        close = x[movable := overlap > MOVABLE]
        sums[0] += close.T @ close
        sums[1] += close.T @ (moves * roots)[movable].astype(np.float32)
        sums[2] += x.T @ x
        sums[3] += x.T @ (fits[:, None] * roots).astype(np.float32)
    return sums


def _solved(sums: Sequence[Floats], scaling: Scaling) -> tuple[Floats, Floats]:
    """Weights [dim, 5] on the raw features, and biases. A bias is all but free of the penalty."""
    from scipy.linalg import cho_factor, cho_solve

    penalty = np.diag(np.append(np.ones(len(scaling.means)), 0.01)).astype(np.float32)
    edges = cho_solve(cho_factor(sums[0] + EDGES_PENALTY * penalty), sums[1])
    layer = np.hstack([edges, cho_solve(cho_factor(sums[2] + FIT_PENALTY * penalty), sums[3])])
    weights = layer[:-1] * scaling.scale
    weights[0, 4] += scaling.prior
    return weights, layer[-1] - scaling.means @ weights


def _marked(photo: Labelled, weights: Floats, biases: Floats) -> tuple[Floats, Flags]:
    """The score of each box that suppression leaves, and whether it is on a labelled object."""
    outputs = photo.scene.regions.features @ weights + biases
    boxes = moved(photo.scene.regions, outputs[:, :4])
    kept = suppress_overlaps(boxes, outputs[:, 4])
    hits = match_boxes(boxes[kept], photo.boxes)
    judged = hits | ~inside(boxes[kept], photo.scene.vague)
    return outputs[kept[judged], 4], hits[judged]


def _best_cut(scores: Floats, hits: Flags) -> float:
    order = np.argsort(-scores, kind="stable")
    found = np.cumsum(hits[order])
    last = int((np.square(found) / np.arange(1, len(found) + 1)).argmax())
    return float(scores[order[last : last + 2]].mean())
