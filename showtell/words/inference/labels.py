"""Laying the user's labels over the model's guesses. Nothing else in the project does this.

A label is found by the photo's key, so it holds for every copy of the photo. It decides its own
family, and through that the defined words. The other families keep their guesses.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from core import Floats
from core.boxes import SAME_OBJECT, overlaps
from core.types import Flags
from showtell.words.decisions import FamilyHead, Head, Verdict
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.detector import NEAR
from showtell.words.decisions.gate import Gate
from showtell.words.storage.records import FOREIGN, Family, Label, is_background
from showtell_lib.sources import NONE, Box

Said = Mapping[str, str]
"""By family: a word, NONE or FOREIGN."""

_UNLEARNED = FamilyHead(
    words=(), calibration=Calibration(*np.zeros((2, 1), np.float32)), gate=Gate((), ())
)


class Placed(NamedTuple):
    """A row of a photo of objects."""

    region: int
    said: Said
    guessed: bool = True
    box: Box | None = None
    """The user's own, if a label says that it is an object."""


@attrs.frozen(eq=False)
class Labels:
    by_photo: Mapping[str, Sequence[Label]]
    """By a photo's key."""
    families: Mapping[str, Family]
    learned: Head

    @cached_property
    def head(self) -> Head:
        """The learned one, with the words that have labels and are still waiting for more."""
        families = {}
        for name, family in self.families.items():
            fitted = self.learned.families.get(name, _UNLEARNED)
            words = tuple(dict.fromkeys([*fitted.words, *family.named]))
            families[name] = attrs.evolve(fitted, words=words)
        return attrs.evolve(self.learned, families=families)

    @cached_property
    def waiting(self) -> list[str]:
        learned = set(self.learned.words)
        return [word for word in self.head.words if word not in learned]

    @cached_property
    def words(self) -> list[str]:
        """In the order of the predictions' columns."""
        return [*self.learned.words, *self.waiting]

    @cached_property
    def of_photos(self) -> dict[str | None, Said]:
        """By key, what is said of a photo as a whole."""
        return {key: one.said for key, own in self.by_photo.items() for one in own if not one.box}

    def of_photo(self, key: str | None) -> Said:
        return self.of_photos.get(key, {})

    def widened(self, verdicts: Mapping[str, Verdict], rows: int) -> dict[str, Verdict]:
        """The model's verdicts, with a 0 for each waiting word. The others' order is kept."""
        wide = {}
        for name, family in self.head.families.items():
            if name not in self.learned.families:
                wide[name] = Verdict.absent(rows, family.words)
            elif name in verdicts:
                applies, *fields = verdicts[name]
                places = [-1] * (len(family.words) - len(self.learned.families[name].words))
                fields = [np.insert(one, places, 0, axis=1) if places else one for one in fields]
                wide[name] = Verdict(applies, *fields)
        return wide

    def over(
        self, verdicts: Mapping[str, Verdict], said: Sequence[Said]
    ) -> tuple[dict[str, Verdict], dict[str, Flags]]:
        """The verdicts as the rows' labels decide them and, by family, the rows that have one."""
        decided, labelled = dict(verdicts), {}
        for name, verdict in verdicts.items() if any(said) else ():
            if (rows := np.array([name in one for one in said])).any():
                words, family = self.head.families[name].words, self.families[name]
                labels = [one[name] for one in said if name in one]
                place = {word: at for at, word in enumerate(words)}
                own = np.array([[_applies(family, label)] for label in labels])
                certain = own * np.eye(len(words) + 1)[[place.get(label, -1) for label in labels]]
                applies, chances, chosen = map(np.copy, (verdict.applies, *verdict[2:4]))
                applies[rows], chances[rows], chosen[rows] = own, certain, certain
                decided[name] = verdict._replace(applies=applies, chances=chances, chosen=chosen)
                labelled[name] = rows
        return decided, labelled

    def place(self, key: str, boxes: Floats, found: Sequence[int]) -> list[Placed]:
        """A photo's rows, from all its regions' `boxes` and the regions `found` to be objects.

        A labelled object takes the place of the guess on it, or is added. A guess stays where
        nothing is said, as people leave objects without a box.
        """
        labels = self.by_photo.get(key, ())
        nothing = dict.fromkeys(self.families, FOREIGN)
        rows = {region: Placed(region, {}) for region in found}
        added: list[Placed] = []
        for label in filter(lambda one: is_background(one.said), labels):
            near = _overlaps(label.box, boxes) if label.box else np.ones(len(boxes))
            rows |= {at: Placed(at, nothing) for at in found if near[at] >= SAME_OBJECT}
            if not label.box:  # This row stands for the photo, so that it counts as labelled.
                added.append(Placed(0, nothing, guessed=False))
        objects = _objects(labels)
        nearness = [_overlaps(box, boxes) for box, _ in objects]
        free = set(found)
        # The closest pairs go first, so that a loose box does not take its neighbour's guess.
        for at in np.argsort([-near[list(found)].max(initial=0) for near in nearness]).tolist():
            (box, said), near = objects[at], nearness[at]
            if (region := max(free, key=near.__getitem__, default=None)) is None or (
                near[region] <= NEAR
            ):
                added.append(Placed(int(near.argmax()), said, False, box))
            else:
                free.remove(region)
                rows[region] = Placed(region, said, True, box)
        for near in nearness:  # A second guess on a labelled object would count it twice.
            rows |= {at: Placed(at, nothing) for at in free if near[at] >= SAME_OBJECT}
        return [*rows.values(), *added]


def _applies(family: Family, label: str) -> bool:
    """Of a lone word, "none" says "not that". Of several, it says that the photo is of something
    else, which "not red" must not find, unless the family is set to call nothing unfamiliar."""
    lone = len(family.words or family.named) == 1
    return label != FOREIGN and (label != NONE or lone or not family.strictness)


def _objects(labels: Sequence[Label]) -> list[tuple[Box, Said]]:
    """Each labelled object. One that was boxed again for another family is still one object."""
    objects: list[tuple[Box, dict[str, str]]] = []
    for label in labels:
        if label.box and not is_background(label.said):
            near = _overlaps(label.box, np.array([box for box, _ in objects]).reshape(-1, 4))
            same = (objects[at][1] for at in np.flatnonzero(near > SAME_OBJECT))
            if (said := next((s for s in same if s.keys().isdisjoint(label.said)), None)) is None:
                objects.append((label.box, said := {}))
            said.update(label.said)
    return list(objects)


def _overlaps(box: Box, boxes: Floats) -> Floats:
    return np.asarray(overlaps(np.array([box]), boxes)[0])
