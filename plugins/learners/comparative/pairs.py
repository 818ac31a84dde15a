"""Aligning each example of a word with counter-examples that differ from it as little as can be.

An aligned negative has the positive's words in every other family, and its setting. Where there
is none, the negatives that share the most stand in.
"""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import YES, Examples
from core.types import Ints

POOL = 2048
"""How many negatives are searched for a positive with no exact partner, to keep the cost linear."""
MOST_TIES = 64


@attrs.frozen(eq=False)
class Pairs:
    """Positive `i` may be paired with any of `partners[starts[i] : starts[i] + counts[i]]`."""

    positives: Ints
    partners: Ints
    starts: Ints
    counts: Ints

    @classmethod
    def aligned(cls, lesson: Examples, word: str, random: np.random.Generator) -> Self:
        positives, negatives = lesson.positives(word), lesson.negatives(word)
        traits = _traits(lesson, word)
        # Rows sort far faster as bytes than along an axis.
        kinds = np.unique(traits.view(f"V{traits[0].nbytes}").ravel(), return_inverse=True)[1]
        partners = negatives[np.argsort(kinds[negatives], kind="stable")]
        starts = np.searchsorted(kinds[partners], kinds[positives], side="left")
        counts = np.searchsorted(kinds[partners], kinds[positives], side="right") - starts

        lists, filled = [partners], len(partners)
        pool = random.permutation(negatives)[:POOL]
        pool_traits, nearest = traits[pool], {}
        for unmatched in np.flatnonzero(counts == 0):
            if (kind := kinds[positives[unmatched]]) not in nearest:
                shared = (pool_traits == traits[positives[unmatched]]).sum(axis=1)
                nearest[kind] = pool[shared == shared.max()]
            lists.append(random.permutation(nearest[kind])[:MOST_TIES])
            starts[unmatched], counts[unmatched] = filled, len(lists[-1])
            filled += len(lists[-1])
        return cls(positives, np.concatenate(lists), starts, counts)

    def draw(self, shape: tuple[int, ...], random: np.random.Generator) -> tuple[Ints, Ints]:
        """Rows for similarity batches, and the rows aligned with them for difference batches."""
        chosen = random.integers(len(self.positives), size=shape)
        partner = self.starts[chosen] + random.integers(self.counts[chosen])
        return self.positives[chosen], self.partners[partner]


def family_members(lesson: Examples, family: str) -> Ints:
    """[objects] the place in `family` of each object's word, or -1 where it has none."""
    yes = lesson.columns(lesson.families[family]) == YES
    return np.where(yes.any(axis=1), yes.argmax(axis=1), -1)


def _traits(lesson: Examples, word: str) -> Ints:
    """[objects, traits] all that is known of each object, apart from `word` and its family."""
    own = lesson.family_of(word)
    grouped = {word, *(member for family in lesson.families.values() for member in family)}
    columns: list[NDArray[Any]] = [
        np.zeros(len(lesson), np.int64) if lesson.setting is None else lesson.setting,
        *(
            family_members(lesson, name)
            for name, words in lesson.families.items()
            if words and name != own
        ),
        *(lesson.labels[:, i] for i, other in enumerate(lesson.words) if other not in grouped),
    ]
    return np.ascontiguousarray(np.column_stack(columns))
