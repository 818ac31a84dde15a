"""The vocabulary's guesses, to be corrected and taught back: a batch, or a random sample.

Cleverer orders taught no faster than a random one, so this one only sees to it that every word has
its turn, and so do the photos that get no word. The least sure of a word's photos are mostly of
something else, and a batch of those leaves the word with no example.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from more_itertools import roundrobin, unique_everseen

from core import UsageError
from showtell.words.answers import Answer
from showtell.words.inference.queries import check_top
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Reviewed
from showtell.words.storage.records import Family
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import readable
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import NONE, SURENESS
from showtell_lib.sources.sheets.writing import check_sheet_path, write_review

UNSURE = 0.8
BATCH = 25
"""As many rows as a person will really look at."""


class _Row(NamedTuple):
    cells: list[Any]
    words: Sequence[str]
    labelled: bool


def review(
    snapshot: Snapshot,
    photos: Iterable[PhotoRef],
    sheet: Path | None,
    top: int | None,
    random: int | None,
    seed: int | None,
    extractor: FeatureExtractor,
) -> Reviewed:
    """In a batch, labelled photos come last. A sample has none, and perceives little but itself."""
    _check(top, random, seed)
    if sheet:
        check_sheet_path(sheet)
    skipped: list[str] = []
    if random is None:
        rows = _batch(list(_rows(snapshot, photos, extractor, skipped)), snapshot)[: top or BATCH]
    else:
        every = list(photos)
        drawn = (every[at] for at in np.random.default_rng(seed).permutation(len(every)))
        new = (row for row in _rows(snapshot, drawn, extractor, skipped) if not row.labelled)
        if not (rows := list(islice(new, random))) and len(every) > len(skipped):
            raise UsageError("All of these photos have labels, so there is no guess to measure.")
    header, cells = ["image", *snapshot.head.families, SURENESS], [row.cells for row in rows]
    if sheet and rows:
        menus = [[one.cell(word) for word in (*one.named, NONE)] for one in _families(snapshot)]
        write_review(header, cells, menus, sheet, extractor.progress, sample=random is not None)
    return Reviewed(header=header, rows=cells, skipped=skipped)


def order(guesses: Sequence[Sequence[str]], families: Mapping[str, Family]) -> Iterator[int]:
    """The photos' places: by turns, one with no word, and one of each word's, taken at random.

    The words with the fewest labels go first, so that batch after batch reaches them all.
    """
    taught = Counter({w: n for one in families.values() for w, n in one.counts.items() if w})
    by_word: dict[str, list[int]] = {NONE: []}
    for at in np.random.default_rng(0).permutation(len(guesses)).tolist():
        for word in guesses[at] or [NONE]:
            by_word.setdefault(word, []).append(at)
    words = sorted(by_word, key=taught.__getitem__)
    return unique_everseen(roundrobin(*(by_word[word] for word in words)))


def _check(top: int | None, random: int | None, seed: int | None) -> None:
    check_top(top)
    if random is not None and top is not None:
        raise UsageError("A sheet is a batch or a random sample. Give --top or --random, not both.")
    if random is not None and random < 1:
        raise UsageError(f"A sample cannot have {random} photos. Choose 1 or more, such as 50.")
    if seed is not None and (seed < 0 or random is None):
        raise UsageError("A seed is a number from 0 up, which repeats the draw of --random.")


def _batch(rows: Sequence[_Row], snapshot: Snapshot) -> list[_Row]:
    new = [row for row in rows if not row.labelled]
    turns = order([row.words for row in new], snapshot.families)
    return [*(new[at] for at in turns), *(row for row in rows if row.labelled)]


def _families(snapshot: Snapshot) -> list[Family]:
    return [snapshot.families[name] for name in snapshot.head.families]


def _rows(
    snapshot: Snapshot, photos: Iterable[PhotoRef], extractor: FeatureExtractor, skipped: list[str]
) -> Iterator[_Row]:
    """Copies of a photo share one label, so only the first has a row."""
    if snapshot.space.objects:
        raise UsageError(
            f"The words in {snapshot.memory.path} are of objects, and a sheet cannot show boxes. "
            "Correct them in the studio, or in what `detect --format coco` writes."
        )
    families, seen = _families(snapshot), set()
    for batch in extractor.batches(photos, snapshot.space):
        if not (read := readable(batch, skipped, extractor.progress)):
            continue
        predictions = snapshot.predictions(read)
        for at, (one, chance) in enumerate(zip(read, predictions.sureness.tolist(), strict=True)):
            if one.photo.key in seen:
                continue
            seen.add(one.photo.key)
            answer = predictions.answer(at, one.photo)
            cells = [
                _cell(family, answer, predictions.decided[family.name].applies[at, 0])
                for family in families
            ]
            words = [word for word in answer.words if word not in snapshot.definitions]
            labelled = {*answer.labelled} >= snapshot.head.families.keys()
            yield _Row([answer.photo, *cells, chance], words, labelled)


def _cell(family: Family, answer: Answer, applies: float) -> str:
    """Empty where the family does not apply, unless the user said "none" and a cell can say so."""
    said_none = family.name in answer.labelled and family.kind == "choice"
    word = next((word for word in family.named if word in answer.words), NONE)
    return family.cell(word) if applies or said_none else ""
