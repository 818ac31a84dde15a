"""Changes to a file's families, labels and definitions, checked before any is saved."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import attrs

from core import Memory, ShowtellError
from core.settings import Choice
from showtell_lib.decisions.gate import STRICTNESS
from showtell_lib.definitions import words_in
from showtell_lib.sources import NONE, Kind
from showtell_lib.storage.records import (
    EXAMPLES,
    FEWEST_PHOTOS,
    FOREIGN,
    Example,
    Family,
    read_definitions,
    read_families,
)

DEFAULT_LEARNER = Choice("lda")
ENOUGH_PHOTOS = 10


class Draft:
    """It reads only the examples that it changes, so a small change is quick in a large file."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.stored = read_families(memory)
        self.definitions = read_definitions(memory)
        self.examples: dict[str, Example] = {}
        """The changed ones, by id. One with no label left is to be removed."""
        self.touched: dict[str, None] = {}
        """The families that were named, whether or not anything changed."""
        self._families = dict(self.stored)
        self._counts = defaultdict(Counter, {n: Counter(f.counts) for n, f in self.stored.items()})
        self._relabelled: set[str] = set()

    def family(self, name: str) -> Family:
        return attrs.evolve(self._families[name], counts=dict(+self._counts[name]))

    @property
    def families(self) -> dict[str, Family]:
        """As they will be. A family goes with its last label."""
        return {name: family for name in self._families if (family := self.family(name)).counts}

    @property
    def changed(self) -> list[str]:
        """The families that must be fitted again, or removed."""
        families = self.families
        return [
            name
            for name in self._families
            if name in self._relabelled or families.get(name) != self.stored.get(name)
        ]

    def touch(self, name: str, kind: Kind, **changes: Any) -> Family:
        """Add a family, or change a known one's fields."""
        if (old := self._families.get(name)) is None:
            order = max((family.order for family in self._families.values()), default=0) + 1
            old = Family(
                name=name, kind=kind, order=order, learner=DEFAULT_LEARNER, strictness=STRICTNESS
            )
        if (old.kind == "choice") != (kind == "choice"):
            raise ShowtellError(
                f"{name!r} cannot be both a family and a yes/no word. Give one another name."
            )
        self._families[name] = attrs.evolve(old, **changes)
        self.touched[name] = None
        return self.family(name)

    def example(self, key: str) -> Example | None:
        if key in self.examples:
            return self.examples[key]
        entry = self.memory.read(EXAMPLES, key)
        return entry and Example.from_entry(entry)

    def label(self, example: Example, labels: Mapping[str, str | None]) -> None:
        """Give an example its labels, by family. None takes one away."""
        old = self.example(example.id) or attrs.evolve(example, labels={})
        new = dict(old.labels)
        for name, label in labels.items():
            if label == FOREIGN and self._families[name].kind == "choice":
                label = NONE
            if label != (before := new.pop(name, None)):
                self._relabelled.add(name)
                self._counts[name].subtract([] if before is None else [before.strip()])
                self._counts[name].update([] if label is None else [label.strip()])
            if label is not None:
                new[name] = label
            self.touched[name] = None
        if new != old.labels:
            self.examples[old.id] = attrs.evolve(old, labels=new, path=example.path or old.path)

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
                        "forget the old one, or if the families are the same, name that one (in "
                        "the header, or with --family)."
                    )
                homes[word] = home
        known = {*self.definitions, *(word for family in families for word in family.words)}
        for word, defined in self.definitions.items():
            for part in set(words_in(defined.expression)) - known:
                raise ShowtellError(
                    f"That would leave {part!r} with too few photos to be learned, and {word!r} is "
                    f"defined on it. Add photos, or forget or redefine {word!r} first."
                )


def shortcomings(family: Family) -> Iterator[str]:
    """Why words are not learned, or are rough."""
    counts, words = Counter(family.counts), family.words
    for word in family.named:
        if word in words:
            continue
        if counts[word] < FEWEST_PHOTOS:
            near = get_close_matches(word, words, n=1)
            hint = f" Is it a slip for {near[0]!r}?" if near else ""
            yield (
                f"{word!r} is not learned: a word needs {FEWEST_PHOTOS} photos, and it has "
                f"{counts[word]}.{hint}"
            )
        else:
            label = "no" if family.kind == "yes/no" else "none (a cell, a folder, or --none)"
            yield (
                f"{word!r} is not learned: one word needs counter-examples. Add at least "
                f"{FEWEST_PHOTOS} photos of another word, or labelled {label}."
            )
    rough = [label for label in family.outcomes if counts[label] < ENOUGH_PHOTOS]
    if listed := ", ".join(f"{family.spoken(label)} ({counts[label]})" for label in rough):
        yield f"Scores are rough from under {ENOUGH_PHOTOS} photos a word: {listed}."
