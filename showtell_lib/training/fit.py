"""Fitting one family from its labels: the learner's words, then calibration and a gate."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import NO, UNLABELLED, YES, Context, Examples, Memory, Progress, checked
from core.settings import Choice
from core.types import Ints
from showtell_lib.decisions import FamilyHead
from showtell_lib.decisions.calibration import Calibration
from showtell_lib.decisions.gate import Gate
from showtell_lib.decisions.operators import InNumpy
from showtell_lib.sources import NONE
from showtell_lib.storage.records import FOREIGN, Example, Family
from showtell_lib.storage.words_file import in_ram
from showtell_lib.training.quality import OutOfFold

FOLDS = 10
FOLDS_OF_MANY, MANY_PHOTOS = 5, 150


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


def fit_family(family: Family, examples: Sequence[Example], context: Context) -> FamilyHead:
    """All but the learner's own words, which `learn` gives."""
    validation = cross_validate(family, examples, context)
    held_out = OutOfFold(family, validation.keys, validation.truth, validation.chances)
    unrelated = NONE if family.kind == "choice" else FOREIGN
    outside = [one.id for one in examples if one.labels.get(family.name) == unrelated]
    members = sorted(set(validation.keys) - set(outside))
    features = {one.id: one.features for one in examples}
    return FamilyHead(
        words=tuple(family.words),
        calibration=validation.calibration,
        gate=Gate.fit(members, outside, features, family.strictness),
        quality=held_out.summary(),
        thresholds=held_out.thresholds,
    )


def learn(families: Sequence[Family], examples: Sequence[Example], context: Context) -> Memory:
    """A new memory with the words of `families`, which have one learner."""
    return _taught(families[0].learner, _lesson(families, examples), context)[1].memory


def cross_validate(family: Family, examples: Sequence[Example], context: Context) -> Validation:
    truth, words = _truth(family, examples), family.words
    keys = [one.id for one, outcome in zip(examples, truth, strict=True) if outcome >= 0]
    truth, lesson = truth[truth >= 0], _lesson([family], examples)
    count = min(len(keys), FOLDS if len(keys) < MANY_PHOTOS else FOLDS_OF_MANY)
    # Dealt out word by word. Keys are hashes, so their order is random, and always the same.
    folds = np.argsort(np.argsort(truth, kind="stable")) % count
    raw = np.empty((len(keys), len(words)), np.float32)
    quiet = attrs.evolve(context, progress=Progress())
    with context.progress.bar(f"Cross-validating {family.name}", count, "folds") as advance:
        for fold in range(count):
            out = folds == fold
            rest = attrs.evolve(lesson, labels=lesson.labels[~out], percepts=lesson.percepts[~out])
            learner, own = _taught(family.learner, rest, quiet)
            scores = learner.score(lesson.percepts[out], words, own)
            who = f"The learner {family.learner.name}"
            raw[out] = checked(scores, (int(out.sum()), len(words)), who)
            advance(1)
    calibration = Calibration.fit(raw, truth, balanced=family.kind == "choice")
    chances = calibration.probabilities(InNumpy(), raw, list(range(len(words))))
    return Validation(keys, truth, calibration, chances)


def _truth(family: Family, examples: Sequence[Example]) -> Ints:
    """[examples] each label's place among the family's outcomes, or -1."""
    places: dict[str | None, int] = {one: place for place, one in enumerate(family.outcomes)}
    places[FOREIGN] = places.get(NONE, -1)
    return np.array([places.get(one.labels.get(family.name), -1) for one in examples], np.int64)


def _lesson(families: Sequence[Family], examples: Sequence[Example]) -> Examples:
    tables = []
    for family in families:
        truth = _truth(family, examples)[:, None]
        table = np.where(truth == np.arange(len(family.words)), YES, NO)
        tables.append(np.where(truth < 0, UNLABELLED, table))
    labels = np.hstack(tables)
    (used,) = (labels != UNLABELLED).any(axis=1).nonzero()
    return Examples(
        words=[word for family in families for word in family.words],
        labels=labels[used],
        families={family.name: family.words for family in families if family.kind == "choice"},
        percepts=np.stack([examples[row].features for row in used]),
    )


def _taught(choice: Choice, lesson: Examples, context: Context) -> tuple[Any, Context]:
    empty = attrs.evolve(context, memory=in_ram())
    learner, own = empty.start_learner(choice.name, choice.settings)
    learner.learn(lesson, own)
    return learner, own
