"""Fitting one family from its labels: the learner's words, then calibration and a gate."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import (
    NO,
    UNLABELLED,
    YES,
    ConceptLearner,
    Context,
    Examples,
    Memory,
    Progress,
    Updater,
    WordText,
    checked,
    embed_words,
    text_slice,
)
from core.prompts import description_parts, unit_rows
from core.settings import Choice
from core.types import Arrays, Flags, Floats, Ints
from showtell.words.decisions import FamilyHead
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.gate import STRICTNESS, Nouns
from showtell.words.decisions.nouns import embed_nouns
from showtell.words.decisions.operators import InNumpy
from showtell.words.decisions.qualities import are_qualities
from showtell.words.storage.library import read_library
from showtell.words.storage.records import (
    FEWEST_PHOTOS,
    FOREIGN,
    NOUNS,
    VOCABULARY,
    Example,
    Family,
    read_nouns,
    write_nouns,
)
from showtell.words.storage.words_file import in_ram
from showtell.words.training.folds import copy_groups, deal
from showtell.words.training.gate_fitting import Names, fit_gate
from showtell.words.training.quality import OutOfFold
from showtell_lib.sources import NONE

FOLDS = 10
FOLDS_OF_MANY, MANY_PHOTOS = 5, 150
MOST_LEARNED, MOST_CALIBRATED = 800, 4_000


@attrs.frozen(eq=False)
class Validation:
    """What a family says of each of its photos when that photo is left out."""

    keys: Sequence[str]
    truth: Ints
    calibration: Calibration
    chances: NDArray[Any]
    """[photos, words + 1]"""
    groups: Ints
    """[photos] near copies have one number, and were left out together."""
    reviewed: Flags

    def of(self, family: Family) -> OutOfFold:
        return OutOfFold(family, self.keys, self.truth, self.chances, self.groups, self.reviewed)

    @property
    def losses(self) -> NDArray[Any]:
        """[photos] the Brier score of each."""
        errors = self.chances - np.eye(self.chances.shape[1])[self.truth]
        return np.asarray(np.square(errors).sum(axis=1))


def fit_family(family: Family, examples: Sequence[Example], context: Context) -> FamilyHead:
    """All but the learner's own words, which `learn` gives.

    The first family that reads text leaves the general nouns in the context's memory.
    """
    validation = cross_validate(family, examples, context)
    held_out = validation.of(family)
    unrelated = family.unrelated
    labels = {one.id: one.labels.get(family.name, "") for one in examples}
    outside = [one.id for one in examples if one.labels.get(family.name) == unrelated]
    members = {key: labels[key] for key in validation.keys if labels[key] != unrelated}
    features = {one.id: one.features for one in examples}
    strictness = family.strictness
    if strictness == STRICTNESS and are_qualities([family.plain(word) for word in family.words]):
        strictness = 0
    names = _names(family, context) if family.reads_text and strictness else None
    return FamilyHead(
        words=tuple(family.words),
        calibration=validation.calibration,
        gate=fit_gate(members, outside, features, names, strictness),
        quality=held_out.summary(),
        thresholds=held_out.thresholds,
        recalled=[word for word in held_out.thresholds if family.targets[word].measure == "recall"],
    )


def learn(
    families: Sequence[Family], examples: Sequence[Example], context: Context
) -> tuple[Memory, Arrays]:
    """A new memory with the words of `families`, which have one learner, and what updates them."""
    learner, own = start(families[0].learner, context)
    lesson, statistics = _with_library(lesson_of(families, examples), context), {}
    if len(families) == 1 and isinstance(learner, Updater):
        statistics = dict(learner.learn_for_updates(lesson, own))
    else:
        learner.learn(lesson, own)
    return own.memory, statistics


def cross_validate(family: Family, examples: Sequence[Example], context: Context) -> Validation:
    """Every photo is scored, but the folds learn from a bounded sample."""
    truth, words = _truth(family, examples), family.words
    used = [one for one, outcome in zip(examples, truth, strict=True) if outcome >= 0]
    keys, reviewed = [one.id for one in used], [family.name in one.reviewed for one in used]
    truth, lesson = truth[truth >= 0], _with_library(lesson_of([family], examples), context)
    # Keys are hashes, so their order is random, and always the same.
    ranks = np.argsort(np.argsort(truth, kind="stable")) - np.searchsorted(np.sort(truth), truth)
    sampled = _sample(ranks, MOST_LEARNED)
    groups = copy_groups(lesson.percepts, truth, sampled)
    most = FOLDS if len(keys) < MANY_PHOTOS else FOLDS_OF_MANY
    if not family.reads_text:  # A fold that lacks only one word's photo is biased against it.
        most = min(most, max(int(np.bincount(truth).max(initial=0)), 2))
    folds = deal(groups, truth, most)
    count = len(np.unique(folds))
    # A word's only example is never left out, unless the word can be learned from its name.
    only = (np.bincount(truth)[truth] == 1) & (not family.reads_text)
    raw = np.empty((len(keys), len(words)), np.float32)
    quiet = attrs.evolve(context, progress=Progress())
    with context.progress.bar(f"Cross-validating {family.name}", count, "folds") as advance:
        for fold in range(count):
            kept = (~(out := folds == fold) | only) & sampled
            rest = attrs.evolve(lesson, labels=lesson.labels[kept], percepts=lesson.percepts[kept])
            learner, own = start(family.learner, quiet)
            learner.learn(rest, own)
            scores = learner.score(lesson.percepts[out], words, own)
            who = f"The learner {family.learner.name}"
            raw[out] = checked(scores, (int(out.sum()), len(words)), who)
            advance(1)
    calibration = _calibration(family, raw, truth, ranks)
    chances = calibration.probabilities(InNumpy(), raw, list(range(len(words))))
    return Validation(keys, truth, calibration, chances, groups, np.array(reviewed, bool))


def _with_library(lesson: Examples, context: Context) -> Examples:
    if not (lesson.texts and (library := read_library(context.memory))):
        return lesson
    return attrs.evolve(lesson, unlabelled=np.stack(list(library.values())))


def _sample(ranks: Ints, most: int) -> Flags:
    """About `most` rows, as evenly as can be from each label. `ranks` counts within a label."""
    last = np.sort(ranks)[most - 1] if len(ranks) > most else most
    return np.asarray(ranks <= max(last, FOLDS_OF_MANY))


def _calibration(family: Family, raw: Floats, truth: Ints, ranks: Ints) -> Calibration:
    sizes, balanced = np.bincount(truth)[truth], family.kind == "choice"
    # In proportion, since how often a yes/no word holds is part of what is learned.
    rows = ranks < np.maximum(sizes * MOST_CALIBRATED / max(len(truth), 1), FEWEST_PHOTOS)
    if not family.reads_text:
        return Calibration.fit(raw[rows], truth[rows], balanced=balanced)
    rows &= sizes >= FEWEST_PHOTOS  # With fewer, a fold learns the word far worse than the whole.
    rows &= len(np.unique(truth[rows])) > 1  # One word's photos would only move the odds its way.
    none = NONE in family.outcomes
    return Calibration.of_logits(raw[rows], truth[rows], none=none, balanced=balanced)


def _names(family: Family, context: Context) -> Names:
    if NOUNS not in context.memory.names(VOCABULARY):
        directions = embed_nouns(context.text)
        columns = np.arange(directions.shape[1])[text_slice(directions)]
        write_nouns(context.memory, Nouns(directions[:, columns], columns))
    nouns = read_nouns(context.memory)
    texts, columns = _texts(family), nouns.columns
    directions = embed_words(list(texts.values()), context.text)[:, columns]
    sentences = {
        word: unit_rows(context.text.embed_text(parts))[:, columns]
        for word, text in texts.items()
        if len(parts := description_parts(text.description)) > 1
    }
    return Names(family.words, directions, nouns, family.descriptions, family.rare, sentences)


def _texts(family: Family) -> dict[str, WordText]:
    told, rare = family.descriptions, set(family.rare)
    return {
        word: WordText(
            family.plain(word), family.noun, told.get(word, ""), word in told, word in rare
        )
        for word in (family.words if family.reads_text else ())
    }


def _truth(family: Family, examples: Sequence[Example]) -> Ints:
    """[examples] each label's place among the family's outcomes, or -1."""
    places: dict[str | None, int] = {one: place for place, one in enumerate(family.outcomes)}
    places[FOREIGN] = places.get(NONE, -1)
    return np.array([places.get(one.labels.get(family.name), -1) for one in examples], np.int64)


def lesson_of(families: Sequence[Family], examples: Sequence[Example]) -> Examples:
    tables = []
    for family in families:
        truth = _truth(family, examples)[:, None]
        table = np.where(truth == np.arange(len(family.words)), YES, NO)
        tables.append(np.where(truth < 0, UNLABELLED, table))
    labels = np.hstack(tables)
    (used,) = (labels != UNLABELLED).any(axis=1).nonzero()
    rows = [examples[row].features for row in used]
    return Examples(
        words=[word for family in families for word in family.words],
        labels=labels[used],
        families={family.name: family.words for family in families if family.kind == "choice"},
        texts={word: text for family in families for word, text in _texts(family).items()},
        percepts=np.stack(rows) if rows else np.empty((0, 0), np.float32),
    )


def start(choice: Choice, context: Context) -> tuple[ConceptLearner, Context]:
    """A learner with an empty memory."""
    return attrs.evolve(context, memory=in_ram()).start_learner(choice.name, choice.settings)
