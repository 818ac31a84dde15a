"""Fitting a detector to the taught photos' regions: two ridge regressions, and a threshold.

One predicts how well a region overlaps an object, and the other how far its edges are from that
object's. Rare words count as much as common ones.

People leave some objects without a box. So the background has half the weight, the loss is squared
and not logistic, and the threshold maximises recall² / claims (Lee and Liu, 2003). Unlike F1, that
peaks at the same place whatever share of the objects has a box.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from core import Floats, Memory, WordText
from core.boxes import inside, match_boxes, overlaps, suppress_overlaps
from core.prompts import prompts
from showtell_lib.decisions.calibration import Calibration
from showtell_lib.decisions.detector import Detector, moved, sides_of
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.space import FeatureSpace
from showtell_lib.results import Quality
from showtell_lib.storage.records import (
    DETECTOR,
    FOREIGN,
    SCENES,
    Example,
    Family,
    read_all,
    read_examples,
)
from showtell_lib.storage.scenes import Scene, chosen_scenes

Array: TypeAlias = NDArray[Any]

NEAR, MOVABLE = 0.3, 0.4
"""The overlap with an object from which a region is not background, and has its edges corrected."""
OVERLAP_PENALTY, EDGES_PENALTY = 5.0, 3.0
"""Of the ridges, on features that are standardised to a mean squared length of 1."""
BACKGROUND_WEIGHT = 0.5
FOLDS = 5
TOLD_LOG_ODDS = 2.2
"""Added to a name's. Detectors that read text are shy, and 0.1 is their usual threshold."""


class Labelled(NamedTuple):
    scene: Scene
    examples: Sequence[Example]

    @property
    def objects(self) -> list[Example]:
        return [one for one in self.examples if set(one.labels.values()) != {FOREIGN}]

    @property
    def boxes(self) -> Floats:
        return np.array([one.box for one in self.objects], np.float32).reshape(-1, 4)


def refit_detector(
    memory: Memory, families: Mapping[str, Family], space: FeatureSpace, extractor: FeatureExtractor
) -> None:
    """From the saved examples and scenes. A scene goes with its last example."""
    examples = map_reduce(read_examples(memory).values(), lambda one: one.hash)
    for key in set(memory.names(SCENES)) - set(examples):
        memory.remove(SCENES, key)
    labels = {key: [one.labels for one in examples[key]] for key in sorted(memory.names(SCENES))}
    chosen = read_all(memory, SCENES, sorted(chosen_scenes(labels)))
    photos = [Labelled(Scene.from_entry(entry), examples[key]) for key, entry in chosen.items()]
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
        detector = attrs.evolve(
            detector,
            weights=np.hstack([detector.weights, names.T]),
            biases=np.append(detector.biases, np.full(len(told), TOLD_LOG_ODDS, np.float32)),
        )
    if len(detector.biases) > 4:
        memory.write(DETECTOR, DETECTOR, detector.to_entry())
    else:
        memory.remove(DETECTOR, DETECTOR)


def fit_detector(photos: Sequence[Labelled]) -> Detector:
    """Its threshold and probabilities come from photos that were left out, if there are two."""
    means = np.mean([one.scene.regions.features.mean(axis=0) for one in photos], axis=0)
    squares = [np.square(one.scene.regions.features - means).mean(axis=0) for one in photos]
    scales = 1 / np.sqrt((np.mean(squares, axis=0) + 1e-12) * len(means))
    # Dealt out with the empty photos last, so that every fold has objects to learn from.
    photos = sorted(photos, key=lambda one: not one.objects)
    count = min(FOLDS, sum(bool(one.objects) for one in photos))
    rarities = _rarities(photos)
    folds = [_sums(photos[fold::count], means, scales, rarities) for fold in range(count)]
    whole = [sum(parts) for parts in zip(*folds, strict=True)]

    scores, hits = [], []
    for fold, own in enumerate(folds):
        rest = [total - part for total, part in zip(whole, own, strict=True)]
        weights, biases = _solved(rest if count > 1 else whole, means, scales)
        for photo in photos[fold::count]:
            outputs = photo.scene.regions.features @ weights + biases
            boxes = moved(photo.scene.regions, outputs[:, :4])
            kept = suppress_overlaps(boxes, outputs[:, 4])
            hit = match_boxes(boxes[kept], photo.boxes)
            judged = hit | ~inside(boxes[kept], photo.scene.vague)
            scores.append(outputs[kept[judged], 4])
            hits.append(hit[judged])
    objects = sum(len(one.objects) for one in photos)
    slope, offset, threshold, quality = _calibrated(np.hstack(scores), np.hstack(hits), objects)
    weights, biases = _solved(whole, means, scales)
    weights[:, 4], biases[4] = slope * weights[:, 4], slope * biases[4] + offset
    measured = attrs.asdict(quality) if count > 1 else {}
    return Detector(weights=weights, biases=biases, threshold=threshold, quality=measured)


def _rarities(photos: Sequence[Labelled]) -> dict[tuple[str, str], float]:
    """By family and label, a weight that gives each label's regions an equal total."""
    sizes: dict[tuple[str, str], float] = {}
    for photo in photos:
        near = (overlaps(photo.boxes, photo.scene.regions.boxes) > NEAR).sum(axis=1)
        for one, regions in zip(photo.objects, near.tolist(), strict=True):
            for label in one.labels.items():
                sizes[label] = sizes.get(label, 0) + max(regions, 1)
    usual = map_reduce(sizes, lambda label: label[0], sizes.__getitem__, np.mean)
    return {label: float(usual[label[0]]) / size for label, size in sizes.items()}


def _sums(
    photos: Sequence[Labelled], means: Floats, scales: Floats, rarities: Mapping[Any, float]
) -> list[Array]:
    """XᵀWX and XᵀWY for the edges, and for the overlap. X has a last column of ones."""
    dim = len(means) + 1
    sums = [np.zeros((dim, columns)) for columns in (dim, 4, dim, 1)]
    for photo in photos:
        regions = photo.scene.regions
        x = np.pad((regions.features - means) * scales, ((0, 0), (0, 1)), constant_values=1)
        true = np.vstack([photo.boxes, np.zeros((1, 4), np.float32)])  # For a photo with none.
        near = overlaps(regions.boxes, true)
        nearest, overlap = near.argmax(axis=1), near.max(axis=1)
        rarity = [max(rarities[label] for label in one.labels.items()) for one in photo.objects]
        background = BACKGROUND_WEIGHT * ~inside(regions.boxes, photo.scene.vague)
        roots = np.sqrt(np.where(overlap > NEAR, np.array([*rarity, 0])[nearest], background))
        x = x * roots[:, None].astype(np.float32)
        moves = (true[nearest] - regions.boxes) / np.maximum(sides_of(regions.boxes), 1)
        fits = ((overlap - NEAR) / (1 - NEAR)).clip(0)[:, None]
        close = x[movable := overlap > MOVABLE]
        sums[0] += close.T @ close
        sums[1] += close.T @ (moves * roots[:, None])[movable].astype(np.float32)
        sums[2] += x.T @ x
        sums[3] += x.T @ (fits * roots[:, None]).astype(np.float32)
    return sums


def _solved(sums: Sequence[Any], means: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """Weights [dim, 5] on the raw features, and biases. A bias is all but free of the penalty."""
    penalty = np.diag(np.append(np.ones(len(means)), 1e-3))
    edges = np.linalg.solve(sums[0] + EDGES_PENALTY * penalty, sums[1])
    layer = np.hstack([edges, np.linalg.solve(sums[2] + OVERLAP_PENALTY * penalty, sums[3])])
    weights = layer[:-1] * scales[:, None]
    return weights.astype(np.float32), (layer[-1] - means @ weights).astype(np.float32)


def _calibrated(scores: Floats, hits: Array, objects: int) -> tuple[float, float, float, Quality]:
    """The slope and offset that make log odds of the scores, a threshold, and what it gives."""
    if hits.all() or not hits.any():  # Nothing can be fitted, so a half-good region is taken.
        return 10.0, -3.0, 0.5, Quality.of(int(hits.sum()), objects, len(hits))
    fitted = Calibration.fit(scores[:, None], (~hits).astype(np.int64), balanced=False)
    slope, offset = float(fitted.scales[0]), float(fitted.biases[0] - fitted.biases[1])
    order = np.argsort(-scores, kind="stable")
    found = np.cumsum(hits[order])
    last = int((np.square(found) / np.arange(1, len(found) + 1)).argmax())
    between = slope * float(scores[order[last : last + 2]].mean()) + offset
    threshold = float(np.exp(-np.logaddexp(0, -between)))
    return slope, offset, round(threshold, 6), Quality.of(int(found[last]), objects, last + 1)
