"""The vocabulary's guesses, least sure first, to be corrected and taught back."""

from collections.abc import Iterable
from typing import Any

from showtell_lib.features.extractor import FeatureExtractor, stacked
from showtell_lib.inference.snapshot import Snapshot
from showtell_lib.results import Reviewed
from showtell_lib.sources import NONE, SURENESS
from showtell_lib.storage.records import FOREIGN

UNFAMILIAR_SURENESS = 0.5
"""A photo that no family applies to is as open a question as an even split."""


def review(
    snapshot: Snapshot, photos: Iterable[Any], top: int | None, extractor: FeatureExtractor
) -> Reviewed:
    head = snapshot.head
    rows = []
    skipped: list[str] = []
    for batch in extractor.batches(photos, snapshot.space):
        if not (read := extractor.readable(batch, skipped)):
            continue
        verdicts = snapshot.predict(stacked(read)).verdicts
        for index, one in enumerate(read):
            cells, chances = [], []
            said = taught.labels if (taught := snapshot.examples.get(one.key)) else {}
            for name, verdict in verdicts.items():
                guess = None
                if verdict.applies[index, 0]:
                    guess = (*head.families[name].words, NONE)[verdict.chosen[index].argmax()]
                    chances.append(verdict.chances[index].max())
                # A guess must not replace what the user said, when the sheet is taught back.
                label = said.get(name, guess)
                cells.append(
                    "" if label in (None, FOREIGN) else snapshot.families[name].cell(label)
                )
            rows.append([one.photo, *cells, float(min(chances, default=UNFAMILIAR_SURENESS))])
    rows.sort(key=lambda row: row[-1])
    return Reviewed(header=["image", *head.families, SURENESS], rows=rows[:top], skipped=skipped)
