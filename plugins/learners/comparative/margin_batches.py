"""The batches that one word of `comparative-margin` trains on."""

from typing import Self

import attrs
import numpy as np

from core import UNLABELLED, YES, Context, Examples, Floats
from core.types import Ints
from plugins.learners.comparative.pairs import Pairs, family_members
from plugins.learners.comparative.replay import ReplayModel
from plugins.learners.comparative.settings import MarginSettings

REPLAYED = 512


@attrs.frozen(eq=False)
class Batches:
    """Rows number the lesson's percepts, and then go on into `replayed`."""

    replayed: Floats
    positives: Ints  # [steps, batch]
    negatives: Ints
    donors: Ints  # [steps, 2, batch]; a transplant is the first's percept less the second's
    count: int
    """How many examples the word has had, in this lesson and before."""

    @classmethod
    def draw(cls, lesson: Examples, word: str, settings: MarginSettings, context: Context) -> Self:
        """A known word rehearses its own pairs. A new one is set against its known siblings."""
        random, shape = context.random("batches", word), (settings.steps, settings.batch)
        pairs = Pairs.aligned(lesson, word, random)
        positives, negatives = pairs.draw(shape, random)
        count, dim = len(pairs.positives), lesson.percepts.shape[1]
        replayed = np.empty((0, dim), np.float32)
        replay_rows = len(lesson) + random.integers(REPLAYED, size=shape)
        if own := _replay_model(word, context):
            count += own.count
            rehearsed = random.random(shape) < own.count / count
            replayed = np.vstack(np.hsplit(own.sample(REPLAYED, random), 2))
            positives = np.where(rehearsed, replay_rows, positives)
            negatives = np.where(rehearsed, replay_rows + REPLAYED, negatives)
            newcomers, share = _new_siblings(lesson, word, context)
            if len(newcomers):
                contrasted = rehearsed & (random.random(shape) < share * settings.newcomers)
                negatives = np.where(contrasted, random.choice(newcomers, shape), negatives)
        elif siblings := _sibling_models(lesson, word, context):
            each = -(-REPLAYED // len(siblings))
            replayed = np.vstack([sibling.sample(each, random)[:, :dim] for sibling in siblings])
            replayed = random.permutation(replayed)[:REPLAYED]
            negatives = np.where(random.random(shape) < 0.5, replay_rows, negatives)
        return cls(replayed, positives, negatives, _donors(lesson, word, shape, random), count)

    def sample(self, percepts: Floats, size: int) -> tuple[Floats, Floats]:
        """The first `size` of its positives, and their negatives."""

        def look_up(rows: Ints) -> Floats:
            found = percepts[np.minimum(rows, len(percepts) - 1)]
            replay_rows = rows >= len(percepts)
            found[replay_rows] = self.replayed[rows[replay_rows] - len(percepts)]
            return found

        return look_up(self.positives.ravel()[:size]), look_up(self.negatives.ravel()[:size])


def _replay_model(word: str, context: Context) -> ReplayModel | None:
    return ReplayModel.from_arrays(context.recall(word).arrays) if context.knows(word) else None


def _sibling_models(lesson: Examples, word: str, context: Context) -> list[ReplayModel]:
    found = (_replay_model(sibling, context) for sibling in lesson.siblings(word))
    return [replay for replay in found if replay]


def _new_siblings(lesson: Examples, word: str, context: Context) -> tuple[Ints, float]:
    """The rows that show a new sibling of `word`, and the share of its siblings that are new."""
    siblings = lesson.siblings(word)
    new = [sibling for sibling in siblings if not context.knows(sibling)]
    return np.flatnonzero((lesson.columns(new) == YES).any(axis=1)), len(new) / max(
        len(siblings), 1
    )


def _donors(
    lesson: Examples, word: str, shape: tuple[int, int], random: np.random.Generator
) -> Ints:
    """Random objects, each with another that has the same word in this word's family."""
    labels, family = lesson.columns([word])[:, 0], lesson.family_of(word)
    groups = family_members(lesson, family) if family else labels
    labelled = np.flatnonzero(labels != UNLABELLED)
    ordered = labelled[np.argsort(groups[labelled], kind="stable")]
    first = random.choice(labelled, shape)
    low, high = (
        np.searchsorted(groups[ordered], groups[first], side) for side in ("left", "right")
    )
    return np.stack([first, ordered[random.integers(low, high)]], axis=1)
