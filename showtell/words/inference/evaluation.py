"""Comparing a vocabulary's answers with labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from more_itertools import chunked

from core import ShowtellError, UnreadableObject
from showtell.words.decisions import Head
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Checked, Confusion, Quality, Tagged
from showtell_lib.definitions import Is, truth
from showtell_lib.features.extractor import FeatureExtractor, stacked
from showtell_lib.features.inputs import skip_message
from showtell_lib.sources import NONE, Source

BINS = 10

Marked = tuple[Mapping[str, str], Tagged]
"""A photo's labels by family, and its answers."""


def check(snapshot: Snapshot, source: Source, extractor: FeatureExtractor) -> Checked:
    head, warn = snapshot.head, extractor.progress.warn
    photos = [photo for photo in source.photos if head.families.keys() & photo.labels.keys()]
    if not photos:
        raise ShowtellError(
            f"The labels are for {', '.join(source.kinds)}, and the words file has "
            f"{', '.join(head.families)}. Name the columns alike, or use --family."
        )
    stored = {name: snapshot.families[name].stored for name in head.families}
    words = {name: family.words for name, family in head.families.items()}
    for name in source.kinds:
        if name not in head.families:
            warn(f"{name!r} has not been taught, so it is not checked.")
        elif new := [w for w in source.words(name) if stored[name](w) not in words[name]]:
            warn(f"Not taught, so the right answer for them is no word: {', '.join(new)}.")
    labels, seen, skipped = [], [], []
    outcomes = extractor.extract([photo.image for photo in photos], snapshot.space)
    for photo, outcome in zip(photos, outcomes, strict=True):
        if isinstance(outcome, UnreadableObject):
            skipped.append(skip_message(outcome, photo.place))
            warn(skipped[-1])
        else:
            labels.append({n: stored[n](said) for n, said in photo.labels.items() if n in stored})
            seen.append(outcome)
    if not seen:
        raise ShowtellError("No photo could be read, so nothing was checked. Check the paths.")
    if taught := sum(one.key in snapshot.examples for one in seen):
        warn(f"{taught:,} of these {len(seen):,} photos were taught, which flatters the figures.")
    answers: list[Tagged] = []
    for batch in chunked(seen, 256):
        answers += snapshot.tag(stacked(batch), [one.photo for one in batch])
    return _summary(snapshot, list(zip(labels, answers, strict=True)), skipped)


def _summary(snapshot: Snapshot, marked: Sequence[Marked], skipped: list[str]) -> Checked:
    head = snapshot.head
    confusions: Counter[tuple[str, str, str]] = Counter()
    mistakes, confidences, rights = [], [], []
    for labels, tagged in marked:
        missed = []
        for name, label in labels.items():
            words, spoken = head.families[name].words, snapshot.families[name].spoken
            answer = next((word for word in words if word in tagged.words), NONE)
            left_over = 1 - sum(tagged.scores[word] for word in words)
            confidences.append(tagged.scores[answer] if answer else left_over)
            rights.append(answer == (label if label in words else NONE))
            if not rights[-1]:
                confusions[name, spoken(label), spoken(answer)] += 1
                missed.append(spoken(label))
        if missed:
            mistakes.append((missed, tagged))
    return Checked(
        photos=len(marked),
        all=1 - len(mistakes) / len(marked),
        unfamiliar=sum(tagged.unfamiliar for _, tagged in marked) / len(marked),
        calibration_error=calibration_error(confidences, rights),
        words=dict(_qualities(head, marked)),
        confusions=[Confusion(*which, count) for which, count in confusions.most_common()],
        mistakes=mistakes,
        skipped=skipped,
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
        claimed = np.array([word in tagged.words for _, tagged in rows])
        yield word, Quality.of(*(int(flags.sum()) for flags in (true & claimed, true, claimed)))


def calibration_error(confidences: Sequence[float], rights: Sequence[bool]) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.clip(np.multiply(confidences, BINS).astype(int), 0, BINS - 1)
    gaps = np.bincount(bins, np.subtract(confidences, np.array(rights, float)))
    return float(np.abs(gaps).sum() / len(bins))
