"""What each family has been told: the labels from which it is fitted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Self, TypeAlias

import attrs

from core import Entry, Memory, ShowtellError
from core.settings import Choice
from showtell_lib.decisions.gate import STRICTNESS
from showtell_lib.decisions.records import in_order
from showtell_lib.sources import NONE, Kind, Photo, Source

LABELS = "labels"
FEWEST_PHOTOS = 3
ENOUGH_PHOTOS = 10
DEFAULT_LEARNER = Choice("lda")
FOREIGN = " "
"""Says "none of these" of a photo, to a family of any kind. No word can be a space."""
_NO_FAMILY = ("label", "labels", "class", "category", "word", "name", "target")
"""Headers that don't say which family their column holds."""


@attrs.frozen(kw_only=True)
class Labels:
    name: str
    kind: Kind
    order: int
    learner: Choice = DEFAULT_LEARNER
    strictness: float = STRICTNESS
    by_photo: Mapping[str, str] = attrs.field(factory=dict)
    """For each photo's key, a word or NONE."""
    foreign: frozenset[str] = frozenset()
    """A yes/no word's photos that are "none of these". A plain "no" is still of its subject."""

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.by_photo.values())

    @property
    def named(self) -> list[str]:
        """Its words, learned or waiting for more photos."""
        return sorted(set(self.counts) - {NONE}) if self.kind == "choice" else [self.name]

    @property
    def outcomes(self) -> list[str]:
        """The words with enough photos, then NONE if it has enough. Empty if under two are left."""
        counts = self.counts
        enough = [label for label in (*self.named, NONE) if counts[label] >= FEWEST_PHOTOS]
        return enough if len(enough) > 1 else []

    @property
    def words(self) -> list[str]:
        return [outcome for outcome in self.outcomes if outcome != NONE]

    def spoken(self, label: str) -> str:
        return label or ("none" if self.kind == "choice" else f"not {self.name}")

    def shortcomings(self) -> Iterator[str]:
        """Why words are not learned, or are rough."""
        counts, words = self.counts, self.words
        for word in self.named:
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
                label = "no" if self.kind == "yes/no" else "none (a cell, a folder, or --none)"
                yield (
                    f"{word!r} is not learned: one word needs counter-examples. Add at least "
                    f"{FEWEST_PHOTOS} photos of another word, or labelled {label}."
                )
        rough = [label for label in self.outcomes if counts[label] < ENOUGH_PHOTOS]
        if listed := ", ".join(f"{self.spoken(label)} ({counts[label]})" for label in rough):
            yield f"Scores are rough from under {ENOUGH_PHOTOS} photos a word: {listed}."

    def to_entry(self) -> Entry:
        manifest = attrs.asdict(self, filter=lambda field, _value: field is not _NAME)
        by_photo = dict(sorted(self.by_photo.items()))
        return Entry({**manifest, "by_photo": by_photo, "foreign": sorted(self.foreign)})

    @classmethod
    def from_entry(cls, name: str, entry: Entry) -> Self:
        stored = dict(entry.manifest)
        learner, foreign = Choice(**stored.pop("learner")), frozenset(stored.pop("foreign"))
        return cls(name=name, learner=learner, foreign=foreign, **stored)


_NAME = attrs.fields(Labels).name

Ledger: TypeAlias = dict[str, Labels]


def read_ledger(memory: Memory) -> Ledger:
    return in_order({name: Labels.from_entry(name, e) for name, e in memory.shelf(LABELS).items()})


def with_known_family(source: Source, ledger: Ledger, *, headed: bool) -> Source:
    """A source of one new family whose words are mostly another's, as more of that family.

    If it is `headed`, the name was written on purpose: red under "background" is no "colour".
    """
    name, *others = source.kinds
    if others or name in ledger or source.kinds[name] != "choice":
        return source
    words = set(source.words(name))
    for known in ledger.values():
        if headed and name not in _NO_FAMILY and not get_close_matches(name, [known.name], 1, 0.8):
            continue
        if len(words.intersection(known.named)) > len(words) / 2 and (
            known.kind == "choice" or len(words) == 1
        ):
            photos = [Photo(p.image, {known.name: p.labels[name]}, p.place) for p in source.photos]
            joined = (
                f"{name!r} is read as more of {known.name!r}, which has most of its words. If it "
                "is another family, give its words other names."
            )
            return Source({known.name: known.kind}, photos, [*source.warnings, joined])
    return source


def merged(
    ledger: Ledger, kinds: Mapping[str, Kind], told: Mapping[str, Mapping[str, str | None]]
) -> Ledger:
    """The families of `kinds`, with what `told` says of each photo. None takes a label away."""
    touched: Ledger = {}
    last = max((labels.order for labels in ledger.values()), default=0)
    for order, (name, kind) in enumerate(kinds.items(), last + 1):
        old = ledger.get(name) or Labels(name=name, kind=kind, order=order)
        if (old.kind == "choice") != (kind == "choice"):
            raise ShowtellError(
                f"{name!r} cannot be both a family and a yes/no word. Give one another name."
            )
        said = {**old.by_photo, **dict.fromkeys(old.foreign, FOREIGN), **told.get(name, {})}
        kept = {key: label for key, label in said.items() if label is not None}
        foreign = [key for key, label in kept.items() if label == FOREIGN]
        touched[name] = attrs.evolve(
            old,
            by_photo=kept | dict.fromkeys(foreign, NONE),
            foreign=frozenset(() if kind == "choice" else foreign),
        )
    # A cell of tags lists all of a photo's tags, so it also takes away those that it leaves out.
    tagged = {key for name, kind in kinds.items() if kind == "tag" for key in told.get(name, {})}
    for name, old in ledger.items():
        if old.kind == "tag" and name not in kinds and (stale := tagged & set(old.by_photo)):
            by_photo = {**old.by_photo, **dict.fromkeys(stale, NONE)}
            touched[name] = attrs.evolve(old, by_photo=by_photo)
    return touched


def check_names(ledger: Ledger, defined: Iterable[str]) -> None:
    """A word means one thing."""
    homes = dict.fromkeys(defined, "a defined word")
    for labels in ledger.values():
        home = f"a word of {labels.name!r}" if labels.kind == "choice" else "a yes/no word"
        for word in labels.named:
            if word in homes:
                raise ShowtellError(
                    f"{word!r} is {homes[word]}, so it cannot also be {home}. Rename it, forget "
                    "the old one, or if the families are the same, name that one (in the header, "
                    "or with --family)."
                )
            homes[word] = home
