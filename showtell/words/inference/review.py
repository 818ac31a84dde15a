"""The vocabulary's guesses, to be corrected and taught back, the most useful first.

The least sure photos tend to be alike, so doubt is mixed with coverage, as in uncertainty herding
(Bae et al., 2025): each next photo is the one that comes nearest to the most doubt that the taught
photos, and those before it, leave uncovered.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.prompts import unit_rows
from core.types import Floats, Ints
from showtell.words.inference.snapshot import Predictions, Snapshot
from showtell.words.inference.tagging import check_top
from showtell.words.results import Reviewed
from showtell.words.storage.records import FOREIGN
from showtell_lib.features.extractor import FeatureExtractor, Perceived, stacked
from showtell_lib.sources import NONE, SURENESS

UNFAMILIAR_SURENESS = 0.5
"""A photo that no family applies to is as open a question as an even split."""
UNSURE = 0.8
COMPARED = 1_500
"""Photos weighed against each other. The cost grows with the square."""
MIXED = 200
"""After this many, the order is by sureness alone."""
ROWS_AT_ONCE = 2_048


def review(
    snapshot: Snapshot, photos: Iterable[Any], top: int | None, extractor: FeatureExtractor
) -> Reviewed:
    check_top(top)
    head = snapshot.head
    rows: list[list[Any]] = []
    sure, new = [], []
    skipped: list[str] = []
    pool: dict[int, Perceived] = {}
    for batch in extractor.batches(photos, snapshot.space):
        if not (read := extractor.readable(batch, skipped)):
            continue
        predictions = snapshot.predict(stacked(read))
        for index, (one, chance) in enumerate(zip(read, sureness(predictions), strict=True)):
            said = taught.labels if (taught := snapshot.examples.get(one.key)) else {}
            new.append(not said.keys() >= head.families.keys())
            if new[-1]:
                pool[len(rows)] = one._replace(features=one.features.copy())
            # A guess must not replace what the user said, when the sheet is taught back.
            labels = {**_answers(predictions, index), **said}
            cells = [
                "" if labels[name] in (None, FOREIGN) else family.cell(labels[name] or NONE)
                for name, family in snapshot.families.items()
                if name in head.families
            ]
            rows.append([one.photo, *cells, float(chance)])
            sure.append(float(chance))
        if len(pool) > 2 * COMPARED:  # Memory stays bounded.
            numbers = np.array(list(pool))
            pool = {n: pool[n] for n in numbers[compared(np.array(sure)[numbers])].tolist()}
    numbers, features = np.array(list(pool), int), stacked(list(pool.values()), snapshot.space.dim)
    first = numbers[order(snapshot, features, min(top or MIXED, MIXED))].tolist()
    rest = sorted(set(range(len(rows))) - set(first), key=lambda n: (not new[n], sure[n], n))
    ordered = [rows[number] for number in (*first, *rest)[:top]]
    return Reviewed(header=["image", *head.families, SURENESS], rows=ordered, skipped=skipped)


def sureness(predictions: Predictions) -> NDArray[Any]:
    """[photos] the lowest of the top probabilities of the families that apply."""
    verdicts = predictions.verdicts.values()
    tops = [np.where(one.applies[:, 0], one.chances.max(axis=1), np.inf) for one in verdicts]
    return np.where(predictions.unfamiliar, UNFAMILIAR_SURENESS, np.min(tops, axis=0))


def order(snapshot: Snapshot, features: Floats, top: int | None = None) -> Ints:
    """The rows of unlabelled photos, in the order that labelling them teaches the most."""
    if not len(features):
        return np.empty(0, np.int64)
    parts = np.split(features, range(ROWS_AT_ONCE, len(features), ROWS_AT_ONCE))
    sure = np.concatenate([sureness(snapshot.predict(part)) for part in parts])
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


def _answers(predictions: Predictions, row: int) -> dict[str, str | None]:
    """By family: a word or NONE, or None where the family does not apply."""
    answers: dict[str, str | None] = {}
    for name, verdict in predictions.verdicts.items():
        chosen = zip(predictions.families[name].words, verdict.chosen[row], strict=False)
        word = next((word for word, present in chosen if present), NONE)
        answers[name] = word if verdict.applies[row, 0] else None
    return answers
