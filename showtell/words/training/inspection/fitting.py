"""Fitting a family with a normal word: the learner's words, and a threshold from left-out photos.

A new good photo is as likely to fall into any of the n + 1 gaps between n taught ones, so the k-th
highest of those rejects k / (n + 1) of new ones on average. Where even the highest would reject
too many, the threshold is Student's bound for one more draw, which promises nothing.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from core import (
    NO,
    UNLABELLED,
    YES,
    Context,
    Examples,
    Floats,
    Memory,
    Progress,
    ShowtellError,
    checked,
    unit_rows,
)
from showtell.words.decisions import FamilyHead
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.gate import Gate
from showtell.words.decisions.inspector import NEVER, Inspector
from showtell.words.decisions.operators import InNumpy
from showtell.words.storage.patches import INSPECTOR, PatchSummary
from showtell.words.storage.records import (
    DETECTOR,
    FEWEST_PHOTOS,
    SCENES,
    UNUSUAL,
    Example,
    Family,
    read_all,
)
from showtell.words.training.fit import FOLDS, start
from showtell.words.training.folds import copy_groups, deal
from showtell.words.training.inspection.summaries import chosen_summaries
from showtell.words.training.quality import OutOfFold

FAR_DEVIATIONS, FAR_RATIO, FAR_SHARE = 6, 1.75, 0.1
"""A good photo may be a defect if its score is so far above the usual one in both ways. Up to this
share of them are named, and do not lift the threshold to their own height."""
REACH, LEAST_REACH = 3, 0.05
"""A photo is of something else from so many times the furthest good one's distance."""
LEAST_ROOM = 1e-3
"""Between the usual score and the threshold, where the good photos are all but equal."""

Shown = Sequence[tuple[Example, PatchSummary]]


def keep_summaries(memory: Memory, family: Family | None, examples: Sequence[Example]) -> None:
    """A bounded number. A summary goes with its photo's label."""
    labels, stored = {one.hash: one.labels for one in examples}, read_all(memory, SCENES)
    labelled = {key: entry for key, entry in stored.items() if key in labels}
    for key in set(stored) - chosen_summaries(labelled, labels, family.normal if family else ""):
        memory.remove(SCENES, key)
    if not (family and family.words):
        memory.remove(DETECTOR, INSPECTOR)


def fit_normal(family: Family, examples: Sequence[Example], context: Context) -> FamilyHead:
    """The learner's words and the inspector go into the context's memory."""
    memory, shown = context.memory, _shown(examples, context.memory)
    held_out, inspector = cross_validate_normal(family, examples, context)
    learner, own = start(family.learner, context)
    learner.learn(_lesson(family, shown), own)
    for word in set(memory.words) - set(own.memory.words):
        del memory.words[word]
    for namespace in own.memory.namespaces():
        memory.shelf(namespace).update(own.memory.shelf(namespace))
    memory.write(DETECTOR, INSPECTOR, inspector.to_entry())
    return FamilyHead(
        words=tuple(family.words),
        calibration=_as_they_are(family),
        gate=Gate((), ()),
        quality=held_out.summary(),
        thresholds=held_out.thresholds,
        otherwise=UNUSUAL,
    )


def cross_validate_normal(
    family: Family, examples: Sequence[Example], context: Context
) -> tuple[OutOfFold, Inspector]:
    shown, words = _shown(examples, context.memory), family.words
    truth = np.array([words.index(one.labels[family.name]) for one, _ in shown], int)
    if (is_good := truth == words.index(family.normal)).sum() < FEWEST_PHOTOS:
        raise ShowtellError(
            "This file kept the patches of only a sample of its good photos, and too few of those "
            "would be left. Nothing was changed. Teach the remaining ones into a new file."
        )
    features = np.stack([one.features for one, _ in shown])
    groups = copy_groups(features, truth, np.ones(len(truth), bool))
    folds, scored = deal(groups, truth, FOLDS), _scored(family)
    pooled = np.full((len(shown), len(scored)), NEVER, np.float32)
    quiet, who = attrs.evolve(context, progress=Progress()), f"The learner {family.learner.name}"
    with context.progress.bar("Setting the threshold", len(set(folds)), "folds") as advance:
        for fold in np.unique(folds):
            learner, own = start(family.learner, quiet)
            learner.learn(
                _lesson(family, [shown[at] for at in np.flatnonzero(folds != fold).tolist()]), own
            )
            columns, known = zip(
                *((c, w) for c, w in enumerate(scored) if own.knows(w)), strict=True
            )
            rows = [shown[at][1].samples for at in np.flatnonzero(folds == fold).tolist()]
            scores = learner.score(patches := np.vstack(rows), known, own)
            scores = checked(scores, (len(patches), len(known)), who)
            # A photo's worst patches are alike, so one sample stands for them all.
            each = np.split(scores, np.cumsum([len(one) for one in rows])[:-1])
            pooled[np.ix_(folds == fold, columns)] = [one[one[:, 0].argmin()] for one in each]
            advance(1)
    good = -pooled[is_good, 0]
    usual = float(np.median(good))
    least = usual + LEAST_ROOM
    threshold = max(_threshold(good, family.false_alarms), least)
    wholes = unit_rows(
        np.stack([e.features for e in examples if family.normal in e.labels.values()])
    )
    centre = unit_rows(wholes.mean(axis=0, keepdims=True))[0]
    reach = max(REACH * float(1 - (wholes @ centre).min()), LEAST_REACH)
    inspector = Inspector(
        scored=scored, usual=usual, threshold=threshold, centre=centre, reach=reach
    )
    raw, every = inspector.judge(pooled, features, words)[1], list(range(len(words)))
    chances = _as_they_are(family).probabilities(InNumpy(), raw, every)
    reviewed = np.array([family.name in one.reviewed for one, _ in shown])
    keys = [one.id for one, _ in shown]
    return OutOfFold(family, keys, truth, chances, groups, reviewed), inspector


def _threshold(good: Floats, false_alarms: float) -> float:
    from scipy.special import stdtrit

    usual = np.median(good)
    deviation = 1.48 * np.median(np.abs(good - usual))
    far = usual + max(FAR_DEVIATIONS * deviation, (FAR_RATIO - 1) * abs(usual))
    good = np.minimum(good, max(far, np.sort(good)[-1 - int(FAR_SHARE * len(good) + 0.5)]))
    count, falling = len(good), np.sort(good)[::-1]
    if rank := int(false_alarms * (count + 1) + 1e-9):
        return float(falling[rank - 1])
    reach = stdtrit(count - 1, 1 - false_alarms) * np.sqrt(1 + 1 / count) * good.std(ddof=1)
    return float(max(falling[0], good.mean() + reach))


def _shown(examples: Sequence[Example], memory: Memory) -> Shown:
    entries = read_all(memory, SCENES)
    return [(e, PatchSummary.from_entry(entries[e.hash])) for e in examples if e.hash in entries]


def _scored(family: Family) -> list[str]:
    return [family.normal, *(w for w in family.words if w not in (family.normal, UNUSUAL))]


def _lesson(family: Family, shown: Shown) -> Examples:
    """Patches outside a defect's mask or boxes are unlabelled."""
    words, parts = _scored(family), list[tuple[int, Floats, object]]()
    for photo, (example, summary) in enumerate(shown):
        if (word := example.labels[family.name]) not in words:
            continue
        labels = np.where(np.equal(words, word), YES, NO)
        if word == family.normal:
            parts.append((photo, summary.means, labels))
        elif len(summary.marked):
            parts += [(photo, summary.marked, labels), (photo, summary.samples, UNLABELLED)]
        else:
            parts.append((photo, summary.samples, labels))
    return Examples(
        words=words,
        normal=family.normal,
        families={family.name: words},
        labels=np.vstack([np.full((len(rows), len(words)), said) for _, rows, said in parts]),
        setting=np.hstack([np.full(len(rows), photo) for photo, rows, _ in parts]),
        percepts=np.vstack([rows for _, rows, _ in parts]),
    )


def _as_they_are(family: Family) -> Calibration:
    nothing = np.empty((0, len(family.words)), np.float32)
    return Calibration.of_logits(nothing, np.empty(0, np.int64), none=False, balanced=False)
