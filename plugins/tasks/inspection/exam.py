"""Inspecting photos: every patch is scored, and a photo is judged by its least normal ones.

all      image AUROC: how often a defective photo scores worse than a good one
pixel    the same for the pixels inside and outside the masks, each scored as its patch
located  how often the worst patch touches the mask
named    how often a defect of a taught kind gets that kind, and not another or none
"""

from collections.abc import Callable, Sequence
from typing import Self

import attrs
import numpy as np

from core import WORST_PATCHES, Floats, Marks, Regions, ScoreExam
from core.types import Flags, Json, Object
from showtell_lib.sources import Photo, coverage, marked_pixels


@attrs.frozen(eq=False, kw_only=True)
class InspectionExam(ScoreExam):
    """The first word is the normal one. A defect of an untaught kind has no true word."""

    rows: Sequence[Photo]
    shares: Sequence[Floats] = attrs.field()
    """How much of each patch is under its photo's mask. Until it is perceived, a photo is one."""

    @shares.default
    def _one_patch_each(self) -> list[Floats]:
        return [np.zeros(1, np.float32) for _ in self.rows]

    def perceived(self, perceive: Callable[[Sequence[Object]], Floats]) -> tuple[Self, Floats]:
        photos = [*map(Regions.unpack, perceive(self.objects))]
        shares = [
            coverage(marked_pixels([row], one.size), one.grid).ravel()
            for row, one in zip(self.rows, photos, strict=True)
        ]
        return attrs.evolve(self, shares=shares), np.vstack([one.features for one in photos])

    def mark(self, scores: Floats) -> dict[str, Marks]:
        pooled, good = self._pooled(scores), self.truth[:, 0]
        marks = {"all": Marks(_share_above(pooled[~good, 0], pooled[good, 0], np.ones(good.sum())))}
        if (taught := self.truth[:, 1:].any(axis=1)).any():
            marks["named"] = Marks((self._kinds(pooled) & self.truth)[taught].sum(axis=1) > 0)
        masked = [at for at, shares in enumerate(self.shares) if shares.any()]
        if masked:
            each = [own[:, 0] for own in self._by_photo(scores)]
            marks["located"] = Marks(
                np.array([self.shares[a][each[a].argmin()] > 0 for a in masked])
            )
            # A defective photo with no mask does not say which of its pixels are good.
            known = [*masked, *np.flatnonzero(good)]
            clear = (
                np.hstack([each[at] for at in known]),
                1 - np.hstack([self.shares[a] for a in known]),
            )
            areas = np.array([self.shares[at].sum() for at in masked])
            own = (
                np.array([_share_above(each[at], *clear) @ self.shares[at] for at in masked])
                / areas
            )
            # Each photo weighs as its defect's area, so that their mean is over all such pixels.
            overall = np.average(own, weights=areas)
            marks["pixel"] = Marks(overall + (own - overall) * areas / areas.mean())
        return marks

    def choose(self, scores: Floats) -> Flags:
        """For the records, as many photos are called normal as truly are."""
        ranks = np.argsort(np.argsort(-scores[:, 0], kind="stable"))
        passed = (ranks < self.truth[:, 0].sum())[:, None]
        return np.where(passed, np.arange(len(self.words)) == 0, self._kinds(scores))

    def records(self, scores: Floats) -> list[Json]:
        records = super().records(self._pooled(scores))
        return [{**one, "right": one["truth"] == one["predicted"]} for one in records]

    def _by_photo(self, scores: Floats) -> list[Floats]:
        return np.split(scores, np.cumsum([len(one) for one in self.shares])[:-1])

    def _pooled(self, scores: Floats) -> Floats:
        each = self._by_photo(scores)
        return np.array([own[own[:, 0].argsort()[:WORST_PATCHES]].mean(axis=0) for own in each])

    def _kinds(self, pooled: Floats) -> Flags:
        best = np.pad(pooled[:, 1:], ((0, 0), (1, 0))).argmax(axis=1)[:, None]
        return np.asarray((best == np.arange(len(self.words))) & (best > 0))


def _share_above(scores: Floats, others: Floats, weights: Floats) -> Floats:
    """For each score, the weighted share of the `others` that are higher. A tie counts half."""
    order = np.argsort(others)
    totals = np.append(0, np.cumsum(weights[order], dtype=np.float64))
    below, within = (totals[np.searchsorted(others[order], scores, s)] for s in ("left", "right"))
    return np.asarray(1 - (below + within) / 2 / totals[-1])
