"""Comparing the objects that a vocabulary finds with labelled boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from core import Floats, ShowtellError
from core.boxes import MOST_BOXES, average_precision, inside, match_boxes
from showtell.words.answers import Answer
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Checked, Quality
from showtell_lib.definitions import Is, truth
from showtell_lib.sources import Photo, Source


@attrs.define
class _Tally:
    """For one word: its true objects, and every box that was given it, at any threshold."""

    objects: int = 0
    scores: list[float] = attrs.field(factory=list)
    hits: list[bool] = attrs.field(factory=list)
    reported: int = 0
    reported_hits: int = 0

    def add(self, word: str, every: Answer, least: float, true: Floats, vague: Floats) -> str:
        """Count a photo, and say what `detect` gets wrong in it."""
        own = sorted((o for o in every.objects if word in o.words), key=lambda o: -o.scores[word])
        # COCO's limit would count against a photo that truly has more.
        most = MOST_BOXES if len(true) <= MOST_BOXES else 2 * len(true)
        judged = _judged([one.box for one in own[:most]], true, vague)
        self.scores += [own[at].scores[word] for at in judged]
        self.hits += judged.values()
        reported = _judged([one.box for one in own if one.objectness > least], true, vague)
        self.objects += len(true)
        self.reported += len(reported)
        self.reported_hits += (hits := sum(reported.values()))
        faults = {"missed": len(true) - hits, "wrongly found": len(reported) - hits}
        return ", ".join(f"{number} {fault}" for fault, number in faults.items() if number)


class BoxMarks:
    """Marks the objects in photos, at every threshold and at the detector's own."""

    of_untaught = "never found"

    def __init__(self, snapshot: Snapshot, source: Source) -> None:
        self.snapshot, self.rows = snapshot.detecting(0), source.photos
        assert snapshot.detector
        self._least = snapshot.detector.threshold
        self._shown = {
            word: name
            for name, head in snapshot.head.families.items()
            if name in source.kinds
            for word in (*head.words, *map(snapshot.families[name].stored, source.words(name)))
        }
        self._tallies = defaultdict[str, _Tally](_Tally)
        self._photos = 0
        self._mistakes: list[tuple[dict[str, str], Answer]] = []

    def add(self, rows: Sequence[Photo], every: Answer) -> None:
        self._photos += 1
        truths = _true_boxes(self.snapshot, self._shown, [row for row in rows if row.box])
        faults = {w: self._tallies[w].add(w, every, self._least, *boxes) for w, *boxes in truths}
        if faults := {word: fault for word, fault in faults.items() if fault}:
            found = [one for one in every.objects if one.objectness > self._least]
            words = [word for word in every.words if any(word in one.words for one in found)]
            self._mistakes.append((faults, attrs.evolve(every, words=words, objects=found)))

    def summary(self, skipped: Sequence[str]) -> Checked:
        tallies = self._tallies.items()
        precisions = {
            word: round(average_precision(one.scores, np.array(one.hits, bool), one.objects), 6)
            for word, one in tallies
            if one.objects
        }
        if not precisions:
            raise ShowtellError("No labelled object could be read, so nothing was checked.")
        return Checked(
            photos=self._photos,
            all=float(
                np.mean([value for word, value in precisions.items() if word in self._shown])
            ),
            average_precisions=precisions,
            words={w: Quality.of(t.reported_hits, t.objects, t.reported) for w, t in tallies},
            mistakes=[
                ([word for word in faults if "missed" in faults[word]], answer)
                for faults, answer in self._mistakes
            ],
            faults=["; ".join(map(": ".join, faults.items())) for faults, _ in self._mistakes],
            skipped=skipped,
        )


def _true_boxes(
    snapshot: Snapshot, shown: dict[str, str], rows: Sequence[Photo]
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each word, the boxes that have it, and those whose labels don't say."""
    head, boxes = snapshot.head, np.array([row.box for row in rows]).reshape(-1, 4)
    has = {
        word: np.array([r.labels.get(name) == snapshot.families[name].plain(word) for r in rows])
        for word, name in shown.items()
    }
    for word in [*shown, *head.definitions]:
        names = {shown[word]} if word in shown else set(head.families_behind([word]))
        if names <= set(shown.values()):
            said = np.array([names <= row.labels.keys() for row in rows], bool)
            true = has[word] if word in shown else truth(Is(word), head.lexicon, has)
            yield word, boxes[said & true.astype(bool)], boxes[~said]


def _judged(boxes: Sequence[Any], true: Floats, vague: Floats) -> dict[int, bool]:
    """Whether each box is a hit, by its place. A miss inside a crowd is left out."""
    found = np.array(boxes).reshape(-1, 4)
    hits = match_boxes(found, true)
    return {at: bool(hits[at]) for at in np.flatnonzero(hits | ~inside(found, vague)).tolist()}
