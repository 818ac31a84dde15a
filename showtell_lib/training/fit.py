"""Fitting one family from its labels: the learner's words, then calibration and a gate."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import NO, UNLABELLED, YES, Context, Examples, Floats, Memory
from core.progress import Progress
from core.settings import Choice
from core.types import Ints, Json
from core.validation import checked
from showtell_lib.decisions.arithmetic import InNumpy
from showtell_lib.decisions.calibration import Calibration
from showtell_lib.decisions.gate import Gate
from showtell_lib.decisions.records import Family
from showtell_lib.results import Quality
from showtell_lib.sources import NONE
from showtell_lib.training.labels import Labels

FOLDS = 10
FOLDS_OF_MANY, MANY_PHOTOS = 5, 150
SUSPECTS_KEPT = 10

Features = Mapping[str, Floats]


@attrs.frozen(eq=False)
class Validation:
    """What a family says of each of its photos when that photo is left out."""

    keys: Sequence[str]
    truth: Ints
    calibration: Calibration
    chances: NDArray[Any]
    """[photos, words + 1]"""

    @property
    def losses(self) -> NDArray[Any]:
        """[photos] the Brier score of each."""
        errors = self.chances - np.eye(self.chances.shape[1])[self.truth]
        return np.asarray(np.square(errors).sum(axis=1))


def fit_family(labels: Labels, features: Features, context: Context) -> Family:
    """All but the learner's own words, which `learn` gives."""
    validation = cross_validate(labels, features, context)
    keys = sorted(labels.by_photo)
    wordless = [key for key in keys if labels.by_photo[key] == NONE]
    outside = wordless if labels.kind == "choice" else sorted(labels.foreign)
    members = sorted(set(validation.keys) - set(outside))
    return Family(
        name=labels.name,
        order=labels.order,
        words=tuple(labels.words),
        calibration=validation.calibration,
        gate=Gate.fit(members, outside, features, labels.strictness),
        quality=_quality(labels, validation),
    )


def learn(families: Sequence[Labels], features: Features, context: Context) -> Memory:
    """A new memory with the words of `families`, which have one learner."""
    keys = sorted({key for labels in families for key in _usable(labels)})
    return _taught(families[0].learner, _lesson(families, keys, features), context)[1].memory


def cross_validate(labels: Labels, features: Features, context: Context) -> Validation:
    keys, words = _usable(labels), labels.words
    lesson = _lesson([labels], keys, features)
    outcomes = {outcome: index for index, outcome in enumerate(labels.outcomes)}
    truth = np.array([outcomes[labels.by_photo[key]] for key in keys])
    count = min(len(keys), FOLDS if len(keys) < MANY_PHOTOS else FOLDS_OF_MANY)
    # Dealt out word by word. Keys are hashes, so their order is random, and always the same.
    folds = np.argsort(np.argsort(truth, kind="stable")) % count
    raw = np.empty((len(keys), len(words)), np.float32)
    quiet = attrs.evolve(context, progress=Progress())
    with context.progress.bar(f"Cross-validating {labels.name}", count, "folds") as advance:
        for fold in range(count):
            out = folds == fold
            rest = attrs.evolve(lesson, labels=lesson.labels[~out], percepts=lesson.percepts[~out])
            learner, own = _taught(labels.learner, rest, quiet)
            scores = learner.score(lesson.percepts[out], words, own)
            who = f"The learner {labels.learner.name}"
            raw[out] = checked(scores, (int(out.sum()), len(words)), who)
            advance(1)
    calibration = Calibration.fit(raw, truth, balanced=labels.kind == "choice")
    chances = calibration.probabilities(InNumpy(), raw, list(range(len(words))))
    return Validation(keys, truth, calibration, chances)


def _usable(labels: Labels) -> list[str]:
    outcomes = set(labels.outcomes)
    return sorted(key for key, label in labels.by_photo.items() if label in outcomes)


def _lesson(families: Sequence[Labels], keys: Sequence[str], features: Features) -> Examples:
    tables = []
    for labels in families:
        given = np.array([labels.by_photo.get(key) for key in keys], object)
        table = np.where(given[:, None] == np.array(labels.words, object), YES, NO)
        table[~np.isin(keys, _usable(labels))] = UNLABELLED
        tables.append(table)
    return Examples(
        words=[word for labels in families for word in labels.words],
        labels=np.hstack(tables),
        families={labels.name: labels.words for labels in families if labels.kind == "choice"},
        percepts=np.stack([features[key] for key in keys]),
    )


def _taught(choice: Choice, lesson: Examples, context: Context) -> tuple[Any, Context]:
    empty = attrs.evolve(context, memory=context.registry.memories["ram"].create())
    learner, own = empty.start_learner(choice.name, choice.settings)
    learner.learn(lesson, own)
    return learner, own


def _quality(labels: Labels, validation: Validation) -> Json:
    truth, chances = validation.truth, validation.chances
    answers = chances.argmax(axis=1)
    words = {}
    for index, word in enumerate(labels.words):
        true, claimed = truth == index, answers == index
        counts = (int(flags.sum()) for flags in (true & claimed, true, claimed))
        words[word] = attrs.asdict(Quality.of(*counts))
    names = [labels.spoken(label) for label in (*labels.words, NONE)]
    doubted = np.argsort(chances[np.arange(len(truth)), truth], kind="stable")
    suspects = [
        [validation.keys[row], names[truth[row]], names[answers[row]], round(chances[row].max(), 4)]
        for row in doubted
        if answers[row] != truth[row] and chances[row].max() > 0.5
    ]
    return {"words": words, "suspects": suspects[:SUSPECTS_KEPT]}
