"""The closed-world exam of Purushwalkam et al. (2019), which sweeps a bias towards unseen pairs.

A photo is named by its best pair. As the bias rises from −∞ to +∞, photos of seen pairs go wrong
and photos of unseen pairs come right, each at the bias where the two kinds' best scores meet. The
field's code samples about 20 of those biases, and this takes them all.
"""

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Floats, Marks, ScoreExam
from core.types import Flags, Ints, Json

Shares = NDArray[np.float64]


@attrs.frozen(eq=False, kw_only=True)
class PairExam(ScoreExam):
    """A pair's score is the sum of its two words' scores."""

    truth: Flags
    pairs: Ints
    """[pairs, 2] the columns of each candidate's attribute and object."""
    seen_pairs: Flags
    """[pairs] true for those of the training split."""
    seen: Flags
    """[objects] true where the photo's own pair is of the training split."""

    def choose(self, scores: Floats) -> Flags:
        """The best pair with no bias."""
        named = np.zeros(scores.shape, bool)
        np.put_along_axis(named, self._best(scores, self.pairs)[0], True, axis=1)
        return named

    def mark(self, scores: Floats) -> dict[str, Marks]:
        seen = self.seen
        of_seen, seen_score = self._best(scores, self.pairs[self.seen_pairs])
        of_unseen, unseen_score = self._best(scores, self.pairs[~self.seen_pairs])
        named = np.where(seen[:, None], of_seen, of_unseen)
        right = np.take_along_axis(self.truth, named, axis=1).sum(axis=1) == 2
        # A seen photo is right below its turning point, and an unseen one above it.
        turns = np.where(right, seen_score - unseen_score, np.where(seen, -np.inf, np.inf))
        auc = self._joined(*_area(turns[seen], turns[~seen]))
        return {
            "seen": Marks(right, self.groups).where(seen),
            "unseen": Marks(right, self.groups).where(~seen),
            "hm": self._joined(*_harmonic_mean(turns[seen], turns[~seen])),
            "auc": auc,
            "all": auc,
        }

    def records(self, scores: Floats) -> list[Json]:
        rights = (self.choose(scores) & self.truth).sum(axis=1) == 2
        return [
            {**record, "right": bool(right), "seen": bool(seen)}
            for record, right, seen in zip(super().records(scores), rights, self.seen, strict=True)
        ]

    @staticmethod
    def _best(scores: Floats, pairs: Ints) -> tuple[Ints, Shares]:
        """Each photo's best of the pairs, and its score."""
        best = pairs[(scores[:, pairs[:, 0]] + scores[:, pairs[:, 1]]).argmax(axis=1)]
        return best, np.take_along_axis(scores, best, axis=1).sum(axis=1, dtype=np.float64)

    def _joined(self, figure: float, of_seen: Shares, of_unseen: Shares) -> Marks:
        """Marks whose mean is the figure, and which vary as it does, to first order.

        The arrays hold each photo's effect on the figure, as a member of its own side.
        """
        values = np.full(len(self), figure)
        for side, effects in ((self.seen, of_seen), (~self.seen, of_unseen)):
            values[side] += (effects - effects.mean()) / side.mean()
        return Marks(values, self.groups)


def _area(seen: Shares, unseen: Shares) -> tuple[float, Shares, Shares]:
    """The area under the curve: the chance that some bias has a photo of each side right."""

    def share_below(these: Shares, others: Shares) -> Shares:
        ordered = np.sort(others)
        ranks = np.searchsorted(ordered, these, "left") + np.searchsorted(ordered, these, "right")
        return ranks / (2 * len(others))

    of_seen = share_below(seen, unseen)
    return float(of_seen.mean()), of_seen, share_below(-unseen, -seen)


def _harmonic_mean(seen: Shares, unseen: Shares) -> tuple[float, Shares, Shares]:
    """The best harmonic mean of the two accuracies. It is just past an unseen photo's turn."""
    biases = np.append(unseen[np.isfinite(unseen)], -np.inf)
    s = 1 - np.searchsorted(np.sort(seen), biases, "right") / len(seen)
    u = np.searchsorted(np.sort(unseen), biases, "right") / len(unseen)
    total = np.maximum(s + u, 1e-12)
    at = (means := 2 * s * u / total).argmax()
    slope_s, slope_u = 2 * (u[at] / total[at]) ** 2, 2 * (s[at] / total[at]) ** 2
    return float(means[at]), slope_s * (seen > biases[at]), slope_u * (unseen <= biases[at])
