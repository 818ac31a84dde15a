"""Fitting a family with a normal word: the learner's words, and a threshold from left-out photos.

A new good photo is as likely to fall into any of the n + 1 gaps between n taught ones, so the k-th
highest of those rejects k / (n + 1) of new ones on average. Where even the highest would reject
too many, the threshold is Student's bound for one more draw, which promises nothing.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from core import NO, UNLABELLED, YES, Context, Examples, Floats, Memory, Progress, checked
from showtell.words.decisions import FamilyHead
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.gate import Gate
from showtell.words.decisions.inspector import Inspector
from showtell.words.decisions.operators import InNumpy
from showtell.words.storage.patches import INSPECTOR, PatchSummary
from showtell.words.storage.records import DETECTOR, SCENES, UNUSUAL, Example, Family, read_all
from showtell.words.training.fit import FOLDS, start
from showtell.words.training.folds import copy_groups, deal
from showtell.words.training.inspection.labels import chosen_photos
from showtell.words.training.quality import OutOfFold

NEVER = -30.0
"""The log odds of a kind that a fold has no photo of."""
LEAST_ROOM = 1e-3
"""Between the usual score and the threshold, where the good photos are all but equal."""

Shown = Sequence[tuple[Example, PatchSummary]]


def keep_summaries(
    memory: Memory, family: Family | None, examples: Sequence[Example], newest: Sequence[str]
) -> None:
    """A bounded number, those just taught first. A summary goes with its photo's label."""
    stored, labels = set(memory.names(SCENES)), {one.hash: one.labels for one in examples}
    keys = [key for key in dict.fromkeys([*newest, *labels]) if key in stored and key in labels]
    for key in stored - chosen_photos(
        {k: labels[k] for k in keys}, family.normal if family else ""
    ):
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
    )


def cross_validate_normal(
    family: Family, examples: Sequence[Example], context: Context
) -> tuple[OutOfFold, Inspector]:
    shown, words = _shown(examples, context.memory), family.words
    truth = np.array([words.index(one.labels[family.name]) for one, _ in shown])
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
    good = -pooled[truth == words.index(family.normal), 0]
    usual = float(np.median(good))
    least = usual + LEAST_ROOM
    threshold = max(_threshold(good, family.false_alarms), least)
    inspector = Inspector(scored=scored, usual=usual, threshold=threshold)
    raw, every = inspector.logits(pooled, words), list(range(len(words)))
    chances = _as_they_are(family).probabilities(InNumpy(), raw, every)
    reviewed = np.array([family.name in one.reviewed for one, _ in shown])
    keys = [one.id for one, _ in shown]
    return OutOfFold(family, keys, truth, chances, groups, reviewed), inspector


def _threshold(good: Floats, false_alarms: float) -> float:
    count, falling = len(good), np.sort(good)[::-1]
    if rank := int(false_alarms * (count + 1) + 1e-9):
        return float(falling[rank - 1])
    from scipy.special import stdtrit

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
