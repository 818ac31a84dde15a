"""The vocabulary's guesses, to be corrected and taught back, the most useful first.

The least sure photos tend to be alike, so doubt is mixed with coverage, as in uncertainty herding
(Bae et al., 2025): each next photo is the one that comes nearest to the most doubt that the taught
photos, and those before it, leave uncovered.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core import UsageError
from core.prompts import unit_rows
from core.types import Floats, Ints
from showtell.words.answers import Answer
from showtell.words.inference.queries import check_top
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Reviewed
from showtell.words.storage.records import Family
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept, readable, stacked
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import NONE, SURENESS

UNSURE = 0.8
COMPARED = 1_500
"""Photos weighed against each other. The cost grows with the square."""
MIXED = 200
"""After this many, the order is by sureness alone."""
ROWS_AT_ONCE = 2_048


def review(
    snapshot: Snapshot, photos: Iterable[PhotoRef], top: int | None, extractor: FeatureExtractor
) -> Reviewed:
    check_top(top)
    if snapshot.space.objects:
        raise UsageError(
            f"The words in {snapshot.memory.path} are of objects, and a sheet cannot show boxes. "
            "Correct them in the studio, or in what `detect --format coco` writes."
        )
    families = [snapshot.families[name] for name in snapshot.head.families]
    rows: list[list[Any]] = []
    sure, new = [], []
    skipped: list[str] = []
    pool: dict[int, Percept] = {}
    for batch in extractor.batches(photos, snapshot.space):
        if not (read := readable(batch, skipped, extractor.progress)):
            continue
        predictions = snapshot.predictions(read)
        for at, (one, chance) in enumerate(zip(read, predictions.sureness.tolist(), strict=True)):
            answer = predictions.answer(at, one.photo)
            new.append(not {*answer.labelled} >= snapshot.head.families.keys())
            if new[-1]:
                pool[len(rows)] = one._replace(features=one.features.copy())
            cells = [
                _cell(family, answer, predictions.decided[family.name].applies[at, 0])
                for family in families
            ]
            rows.append([answer.photo, *cells, chance])
            sure.append(chance)
        if len(pool) > 2 * COMPARED:  # Memory stays bounded.
            numbers = np.array(list(pool))
            pool = {n: pool[n] for n in numbers[compared(np.array(sure)[numbers])].tolist()}
    numbers, features = np.array(list(pool), int), stacked(list(pool.values()), snapshot.space.dim)
    first = numbers[order(snapshot, features, min(top or MIXED, MIXED))].tolist()
    rest = sorted(set(range(len(rows))) - set(first), key=lambda n: (not new[n], sure[n], n))
    ordered = [rows[number] for number in (*first, *rest)[:top]]
    return Reviewed(
        header=["image", *snapshot.head.families, SURENESS], rows=ordered, skipped=skipped
    )


def _cell(family: Family, answer: Answer, applies: float) -> str:
    """Empty where the family does not apply, unless the user said "none" and a cell can say so."""
    said_none = family.name in answer.labelled and family.kind == "choice"
    word = next((word for word in family.named if word in answer.words), NONE)
    return family.cell(word) if applies or said_none else ""


def order(snapshot: Snapshot, features: Floats, top: int | None = None) -> Ints:
    """The rows of unlabelled photos, in the order that labelling them teaches the most."""
    if not len(features):
        return np.empty(0, np.int64)
    parts = np.split(features, range(ROWS_AT_ONCE, len(features), ROWS_AT_ONCE))
    sure = np.concatenate([snapshot.predict(part).sureness for part in parts])
    pool = compared(sure)
    taught = [one.features for one in list(snapshot.examples.values())[:COMPARED]]
    taught_rows = np.array(taught, np.float32).reshape(len(taught), features.shape[1])
    count = min(top or MIXED, MIXED, len(pool))
    first = pool[herd(features[pool], 1 - sure[pool], taught_rows, count)]
    by_sureness = sure.argsort(kind="stable")
    return np.concatenate([first, by_sureness[~np.isin(by_sureness, first)]])[:top]


def herd(features: Floats, doubt: NDArray[Any], taught: Floats, count: int) -> list[int]:
    """`count` rows, each adding the most to the sum of doubt times likeness to a chosen photo."""
    unit = unit_rows(np.concatenate([features, taught]) - features.mean(axis=0))
    likeness = np.maximum(unit @ unit[: len(features)].T, 0) ** 2
    likeness, covered = likeness[: len(features)], likeness[len(features) :].max(axis=0, initial=0)
    weights = doubt.astype(np.float32) + 1e-6
    # A gain only falls, so most rows need no second look.
    gains, chosen = np.full(len(features), np.inf), []
    for _ in range(count):
        fresh = set()
        while (best := int(gains.argmax())) not in fresh:
            gains[best] = np.maximum(likeness[best] - covered, 0) @ weights
            fresh.add(best)
        chosen.append(best)
        gains[best], covered = -np.inf, np.maximum(covered, likeness[best])
    return chosen


def compared(sure: NDArray[Any]) -> Ints:
    """A sample of the rows, drawn in proportion to their doubt."""
    luck = np.random.default_rng(0).exponential(size=len(sure))
    return np.sort((luck / (1.01 - sure)).argsort()[:COMPARED])
