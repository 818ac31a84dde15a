"""Labelled boxes as a lesson. A learner is shown the regions on them, and some of the rest."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from core import NO, UNLABELLED, Examples, Floats, Regions
from core.boxes import SAME_OBJECT, inside, overlaps
from core.types import Ints, Object

APART = 0.3
"""A region that overlaps every box by less is background."""


def regions_of(
    objects: Sequence[Object], photos: Ints, perceive: Callable[[Sequence[Object]], Floats]
) -> list[Regions]:
    """Of each photo, by its number. `photos` has each row's."""
    _, firsts = np.unique(photos, return_index=True)
    return [Regions.unpack(perceive([objects[row]])[0]) for row in firsts.tolist()]


@attrs.frozen(eq=False, kw_only=True)
class BoxExamples(Examples):
    """A row is one box, its object is its photo, and its `setting` is that photo's number."""

    boxes: Floats
    background: int
    """The most regions of a photo that become counter-examples of every word."""

    def perceived(self, perceive: Callable[[Sequence[Object]], Floats]) -> Examples:  # type: ignore[override]
        assert self.setting is not None
        percepts, labels, settings = [], [], []
        for photo, regions in enumerate(regions_of(self.objects, self.setting, perceive)):
            boxes, said = self.boxes[self.setting == photo], self.labels[self.setting == photo]
            near = overlaps(regions.boxes, boxes)
            vague = (said == UNLABELLED).all(axis=1)
            # An object's nearest region stands for it, even if that is not very near.
            enough = np.clip(near.max(axis=0), APART, SAME_OBJECT)
            on, objects = ((near >= enough) & ~vague).nonzero()
            (free,) = ((near < APART).all(axis=1) & ~inside(regions.boxes, boxes[vague])).nonzero()
            free = np.random.default_rng(photo).permutation(free)[: self.background]
            percepts += [regions.features[on], regions.features[free]]
            labels += [said[objects], np.full((len(free), len(self.words)), NO)]
            settings += [photo] * (len(on) + len(free))
        return Examples(
            words=self.words,
            labels=np.vstack(labels),
            families=self.families,
            setting=np.array(settings),
            texts=self.texts,
            percepts=np.vstack(percepts),
        )
