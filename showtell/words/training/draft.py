"""Changes to a file's families, labels and definitions, checked before any is saved."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from core import Entry, Memory, Registry, ShowtellError
from core.settings import Choice
from showtell.words.decisions.gate import STRICTNESS
from showtell.words.storage.patches import MOST_GOOD
from showtell.words.storage.records import (
    EXAMPLES,
    FEWEST_PHOTOS,
    FOREIGN,
    Example,
    Family,
    read_definitions,
    read_families,
)
from showtell.words.training.spelling import slips
from showtell_lib.definitions import words_in
from showtell_lib.sources import Kind
from showtell_lib.sources.labels import listed

DEFAULT_LEARNER, NORMAL_LEARNER = Choice("lda-text"), Choice("nearest-patch")
ENOUGH_PHOTOS = 10


class Draft:
    """It reads only the examples that it changes, so a small change is quick in a large file."""

    def __init__(self, memory: Memory, *, objects: bool = False, normal: str = "") -> None:
        self.memory, self._objects, self._normal = memory, objects, normal
        self.scenes: dict[str, Entry] = {}
        """Of the photos whose regions were labelled, by hash."""
        self.retracted = 0
        """How many of those photos' earlier boxes were replaced."""
        self.stored = read_families(memory)
        self.definitions = read_definitions(memory)
        self.examples: dict[str, Example] = {}
        """The changed ones, by id. One with no label left is to be removed."""
        self.touched: dict[str, None] = {}
        """The families that were named, whether or not anything changed."""
        self._families = dict(self.stored)
        self._counts = defaultdict(Counter, {n: Counter(f.counts) for n, f in self.stored.items()})
        self.trusted = {w for one in self.stored.values() for w in one.words if w not in one.rare}
        """The words that have been learned in full."""
        self.relabelled: set[str] = set()
        self.outdated: set[str] = set()
        """The families that must be fitted in full, though their labels may be as they were."""
        self._homes = {word: name for name, one in self.stored.items() for word in one.named}

    def family(self, name: str) -> Family:
        family = attrs.evolve(self._families[name], counts=dict(+self._counts[name]))
        targets = {word: one for word, one in family.targets.items() if word in family.named}
        return attrs.evolve(family, targets=targets).with_rare(self.trusted)

    @property
    def families(self) -> dict[str, Family]:
        """As they will be. A family goes with its last label or told word."""
        every = map(self.family, self._families)
        return {one.name: one for one in every if one.counts or one.descriptions}

    @property
    def changed(self) -> list[str]:
        """The families that must be fitted again, or removed."""
        families = self.families
        return [
            name
            for name in self._families
            if name in self.relabelled | self.outdated
            or families.get(name) != self.stored.get(name)
        ]

    def touch(self, name: str, kind: Kind, **changes: Any) -> Family:
        """Add a family, or change a known one's fields."""
        if (old := self._families.get(name)) is None:
            order = max((family.order for family in self._families.values()), default=0) + 1
            old = new_family(name, kind, order, objects=self._objects)
            if self._normal:
                old = attrs.evolve(old, normal=self._normal, learner=NORMAL_LEARNER, strictness=0.0)
        if (old.kind == "choice") != (kind == "choice"):
            raise ShowtellError(
                f"{name!r} cannot be both a family and a yes/no word. Give one another name."
            )
        if kind != "choice":
            self._homes.setdefault(name, name)
        self._families[name] = attrs.evolve(old, **changes)
        self.touched[name] = None
        return self.family(name)

    def spelled(self, name: str, word: str) -> str:
        """How a word of the family `name` is stored: as `name:word` if another family had it."""
        if self._families[name].kind != "choice" or not word.strip():
            return word
        plain = self._families[name].plain(word)
        full = f"{name}:{plain}"
        word = plain if full not in self._homes and self._homes.get(plain, name) == name else full
        self._homes.setdefault(word, name)
        return word

    def release(self, *words: str) -> None:
        """Let another family have these spellings."""
        for word in words:
            self._homes.pop(word, None)

    def example(self, key: str) -> Example | None:
        return self.examples.get(key) or self.stored_example(key)

    def stored_example(self, key: str) -> Example | None:
        entry = self.memory.read(EXAMPLES, key)
        return Example.from_entry(entry) if entry else None

    def label(self, example: Example, labels: Mapping[str, str | None]) -> None:
        """Give an example its labels, by family. None takes one away."""
        old = self.example(example.id) or attrs.evolve(example, labels={})
        new = dict(old.labels)
        for name, label in labels.items():
            if label == FOREIGN and (family := self._families[name]).unit.gated:
                label = family.unrelated
            label = label and self.spelled(name, label)
            if label != (before := new.pop(name, None)):
                self.relabelled.add(name)
                for one, change in ((before, -1), (label, 1)):
                    if one is not None and (one != FOREIGN or self._families[name].unit.gated):
                        self._counts[name][one.strip()] += change
            if label is not None:
                new[name] = label
            self.touched[name] = None
        if new != old.labels:
            same = {name for name in new if new[name] == old.labels.get(name)}
            reviewed = (old.reviewed & same) | (example.reviewed & (new.keys() - same))
            self.examples[old.id] = attrs.evolve(
                old, labels=new, reviewed=reviewed, path=example.path or old.path
            )

    def warnings(self) -> Iterator[str]:
        """What the user should know of the touched families."""
        yield from slips(self.stored, self.families)
        for name, family in self.families.items():
            if name not in self.touched:
                continue
            yield from shortcomings(family)
            old = self.stored[name].named if name in self.stored else ()
            if shared := [w for w in family.named if w != family.plain(w) and w not in old]:
                other = self._homes.get(family.plain(shared[0]))
                yield (
                    f"{other!r} has a word of the same spelling, so these are written with their "
                    f"family: {listed(shared)}. If the two families are one, undo this and name "
                    f"{other!r}, in the header or with --family."
                )

    def check(self) -> None:
        """Refuse to give a word two meanings, or to take one from under a definition."""
        families = self.families.values()
        homes = dict.fromkeys(self.definitions, "a defined word")
        for family in families:
            home = f"a word of {family.name!r}" if family.kind == "choice" else "a yes/no word"
            for word in family.named:
                if word in homes:
                    raise ShowtellError(
                        f"{word!r} is {homes[word]}, so it cannot also be {home}. Rename it, "
                        "or rename or forget the old one."
                    )
                homes[word] = home
        known = {*self.definitions, *(word for family in families for word in family.words)}
        for word, defined in self.definitions.items():
            for part in set(words_in(defined.expression)) - known:
                raise ShowtellError(
                    f"That would leave {part!r} with too few photos to be learned, and {word!r} is "
                    f"defined on it. Add photos, or forget or redefine {word!r} first."
                )


def new_family(name: str, kind: Kind, order: int, *, objects: bool = False) -> Family:
    family = Family(
        name=name, kind=kind, order=order, learner=DEFAULT_LEARNER, strictness=STRICTNESS
    )
    if not objects:
        return family
    settings = Registry.installed().learners[DEFAULT_LEARNER.name].object_settings
    learner = Choice(DEFAULT_LEARNER.name, settings)
    return attrs.evolve(family, objects=True, strictness=0.0, learner=learner)


def shortcomings(family: Family) -> Iterator[str]:
    """Why words are not learned, or are rough."""
    counts, words = Counter(family.counts), family.words
    photos = family.unit.plural
    if family.normal:
        yield from _too_few_good_photos(family)
        return
    for word in sorted(set(family.named) - set(words)):
        if counts[word] < family.fewest_photos:
            yield (
                f"{word!r} is not learned: a word needs {FEWEST_PHOTOS} {photos}, and it has "
                f"{counts[word]}."
            )
        else:
            label = "no" if family.kind == "yes/no" else "none (a cell, a folder, or --none)"
            yield (
                f"{word!r} is not learned: one word needs counter-examples. Add at least "
                f"{family.fewest_photos} of another word's photos, or photos labelled {label}. "
                "If it is the ordinary state, give --normal to find departures from it."
            )
    rough = [label for label in family.outcomes if counts[label] < ENOUGH_PHOTOS]
    if rough and not family.reads_text and (family.unit.gated or len(words) > 1):
        each = ", ".join(f"{family.spoken(label)} ({counts[label]})" for label in rough)
        yield f"Scores are rough from under {ENOUGH_PHOTOS} {photos} a word: {each}."


def _too_few_good_photos(family: Family) -> Iterator[str]:
    good, needed = family.counts.get(family.normal, 0), math.ceil(1 / family.false_alarms - 1.001)
    if good < FEWEST_PHOTOS:
        yield f"{family.normal!r} needs {FEWEST_PHOTOS} photos to be learned, and it has {good}."
    elif (used := min(good, MOST_GOOD)) < needed:
        yield (
            f"{used} good photos are too few to promise {100 * family.false_alarms:g}% of false "
            f"alarms, so the threshold is an estimate. That takes {needed:,}"
            f"{f', and at most {MOST_GOOD} are used' * (needed > MOST_GOOD)}."
        )
