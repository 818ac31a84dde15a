"""Comparing a vocabulary's guesses with labels. The file's own labels play no part."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from core import ShowtellError, UnreadableObject
from showtell.words.answers import Answer
from showtell.words.decisions import Head
from showtell.words.inference.average_precision import BoxMarks
from showtell.words.inference.estimate import estimate, inspection
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Checked, Confusion, Quality
from showtell.words.storage.records import UNUSUAL
from showtell_lib.definitions import Is, truth
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept, skip_message
from showtell_lib.features.photos import by_photo
from showtell_lib.sources import NONE, Photo, Source

BINS = 10

Marked = tuple[Mapping[str, str], Answer]
"""A photo's labels by family, and its answer."""


def check(snapshot: Snapshot, source: Source, extractor: FeatureExtractor) -> Checked:
    families, warn = snapshot.head.families, extractor.progress.warn
    if families.keys().isdisjoint(source.kinds):
        raise ShowtellError(
            f"The labels are for {', '.join(source.kinds)}, and the words file has "
            f"{', '.join(families)}. Name the columns alike, or use --family."
        )
    if source.reviewed and not source.photos:
        raise ShowtellError("No row of the sheet is changed or marked, so nothing was checked.")
    kind = BoxMarks if source.has_boxes else InspectionMarks if snapshot.inspector else PhotoMarks
    marks = kind(snapshot.without_labels(), source)
    for name in source.kinds:
        if name not in families:
            warn(f"{name!r} has not been taught, so it is not checked.")
            continue
        stored = snapshot.families[name].stored
        if new := [word for word in source.words(name) if stored(word) not in families[name].words]:
            warn(f"Not taught, so {marks.of_untaught}: {', '.join(new)}.")
    groups = by_photo(marks.rows)
    skipped, keys, left = [], [], iter(groups.values())
    with extractor.progress.bar("Perceiving", len(groups), "photos") as advance:
        for batch in extractor.batches(groups, snapshot.space):
            answers = marks.snapshot.answers([one for one in batch if isinstance(one, Percept)])
            for one, rows in zip(batch, left, strict=False):
                if isinstance(one, UnreadableObject):
                    skipped.append(skip_message(one, rows[0].place))
                    warn(skipped[-1])
                else:
                    keys.append(one.photo.key)
                    marks.add(rows, next(answers))
            advance(len(batch))
    if not keys:
        raise ShowtellError("No photo could be read, so nothing was checked. Check the paths.")
    if taught := sum(key in snapshot.taught for key in keys):
        warn(f"{taught:,} of these {len(keys):,} photos were taught, which flatters the figures.")
    if source.reviewed and (not source.sample or None in source.sample):
        warn("These rows were picked out in review, so their figures are not the folder's.")
    return attrs.evolve(
        marks.summary(skipped), estimate=estimate(source.sample, extractor.progress)
    )


class PhotoMarks:
    """Marks the answers for whole photos."""

    of_untaught = "the right answer for them is no word"

    def __init__(self, snapshot: Snapshot, source: Source) -> None:
        self.snapshot, self._families = snapshot, snapshot.head.families
        self.rows = [row for row in source.photos if self._families.keys() & row.labels.keys()]
        self._marked: list[Marked] = []

    def add(self, rows: Sequence[Photo], answer: Answer) -> None:
        families = self.snapshot.families
        for row in rows:
            said = {n: families[n].stored(row.labels[n]) for n in row.labels if n in self._families}
            self._marked.append((said, answer))

    def summary(self, skipped: Sequence[str]) -> Checked:
        marked, confusions = self._marked, Counter[tuple[str, str, str]]()
        mistakes, confidences, rights = [], [], []
        for labels, answer in marked:
            missed = []
            for name, label in labels.items():
                words, spoken = self._families[name].words, self.snapshot.families[name].spoken
                given = next((word for word in words if word in answer.words), NONE)
                left_over = 1 - sum(answer.scores[word] for word in words)
                confidences.append(answer.scores[given] if given else left_over)
                rights.append(given == (label if label in words else NONE))
                if not rights[-1]:
                    confusions[name, spoken(label), spoken(given)] += 1
                    missed.append(spoken(label))
            if missed:
                mistakes.append((missed, answer))
        return Checked(
            photos=len(marked),
            all=1 - len(mistakes) / len(marked),
            unfamiliar=sum(answer.unfamiliar for _, answer in marked) / len(marked),
            calibration_error=calibration_error(confidences, rights),
            words=dict(_qualities(self.snapshot.head, marked)),
            confusions=[Confusion(*which, count) for which, count in confusions.most_common()],
            mistakes=mistakes,
            faults=[f"labelled {', '.join(missed)}" for missed, _ in mistakes],
            skipped=skipped,
        )


class InspectionMarks(PhotoMarks):
    """Also marks good against the rest. The worst mistakes come first."""

    of_untaught = f"the right answer for them is {UNUSUAL!r}"

    def add(self, rows: Sequence[Photo], answer: Answer) -> None:
        super().add(rows[:1], answer)  # The others are more of its boxes or masks.

    def summary(self, skipped: Sequence[str]) -> Checked:
        ((name, family),) = self.snapshot.families.items()
        normal, told = family.normal, [(said[name], answer) for said, answer in self._marked]

        def badness(label: str, answer: Answer) -> tuple[int, float]:
            """Defects that passed, then good photos that did not, and then wrong names."""
            anomaly = answer.anomaly or 0
            return (0, anomaly) if normal in answer.words else (1 + (label != normal), -anomaly)

        told.sort(key=lambda pair: badness(*pair))
        self._marked = [({name: w if w in family.words else UNUSUAL}, one) for w, one in told]
        checked = super().summary(skipped)
        wrong = [
            (w, one) for w, one in told if (w if w in family.words else UNUSUAL) not in one.words
        ]
        verdicts = ("Missed", "Falsely rejected", "Misnamed")
        good = np.array([label == normal for label, _ in told])
        passed = np.array([normal in answer.words for _, answer in told])
        return attrs.evolve(
            checked,
            faults=[f"{verdicts[badness(w, one)[0]]}: labelled {w}" for w, one in wrong],
            inspection=inspection(good, passed, np.array([one.anomaly for _, one in told])),
        )


def _qualities(head: Head, marked: Sequence[Marked]) -> Iterator[tuple[str, Quality]]:
    """Each word, on the photos that are labelled for all the families that it rests on."""
    for word in head.words:
        families = head.families_behind([word])
        if not (rows := [row for row in marked if families.keys() <= row[0].keys()]):
            continue
        shown = {
            part: np.array([labels[name] == part for labels, _ in rows])
            for name, family in families.items()
            for part in family.words
        }
        true = truth(Is(word), head.lexicon, shown)
        claimed = np.array([word in answer.words for _, answer in rows])
        yield word, Quality.of(*(int(flags.sum()) for flags in (true & claimed, true, claimed)))


def calibration_error(confidences: Sequence[float], rights: Sequence[bool]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.clip(np.multiply(confidences, BINS).astype(int), 0, BINS - 1)
    gaps = np.bincount(bins, np.subtract(confidences, np.array(rights, float)))
    return float(np.abs(gaps).sum() / len(bins))
