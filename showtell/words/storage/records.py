"""The records that a taught words file keeps beside its learners' words. This is format 3.

namespace    name         holds
vocabulary   "settings"   the format, the perceiver and its space
             "nouns"      the features of the general nouns that gates weigh names against
examples     an id        a taught photo's hash, path, box, features and labels
families     a family     its kind, its learner, its told words, and each label's photo count
decisions    a family     what was fitted: its words, calibration, gate and quality
statistics/F an array     what the learner of a large family F needs to update its words
library      "features"   a sample of unlabelled photos, as hashes and features
definitions  a word       its sentence, and the expression that was read from it
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from core import Entry, Floats, Memory, ShowtellError
from core.settings import Choice
from core.types import Arrays
from showtell.words.decisions import FamilyHead, Head
from showtell.words.decisions.gate import Nouns, References
from showtell.words.decisions.thresholds import Target
from showtell_lib.definitions import Expression, from_json, to_json
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import NONE, Kind
from showtell_lib.sources.labels import Box

FORMAT = 3
VOCABULARY, EXAMPLES, FAMILIES = "vocabulary", "examples", "families"
DECISIONS, DEFINITIONS = "decisions", "definitions"
NOUNS, STATISTICS, LIBRARY = "nouns", "statistics", "library"
SCENES, DETECTOR = "scenes", "detector"
NAMESPACES = (
    VOCABULARY,
    EXAMPLES,
    FAMILIES,
    DECISIONS,
    STATISTICS,
    DEFINITIONS,
    SCENES,
    DETECTOR,
    LIBRARY,
)
SHARED_STATE = "shared state"
"""Names the shelves in which a learner keeps what its words have in common."""

FOREIGN = " "
"""The label "none of these" for a yes/no word, whose plain "no" is still of its subject.
Among objects, it marks a box that holds none, or a photo with no object."""
FEWEST_PHOTOS = 3
UNUSUAL = "unusual"
"""Beside a normal word, the word for a departure of no taught kind."""
FALSE_ALARMS = 0.05
WELL_KNOWN = 6
"""Photos of a word. A told word is well known without any."""


def read_space(memory: Memory) -> FeatureSpace | None:
    """None if nothing was ever taught in `memory`."""
    if not stored_format(memory):
        return None
    stored = memory.shelf(VOCABULARY)["settings"].manifest
    kinds = stored.get("objects", False), stored.get("grid", False)
    return FeatureSpace(Choice(**stored["perceiver"]), stored["space"], stored["dim"], *kinds)


def write_space(memory: Memory, space: FeatureSpace) -> None:
    memory.write(VOCABULARY, "settings", Entry({"format": FORMAT, **attrs.asdict(space)}))


def stored_format(memory: Memory) -> int:
    """0 if nothing was ever taught in `memory`. A format newer than ours is refused."""
    entry = read_all(memory, VOCABULARY).get("settings")
    if (found := entry.manifest["format"] if entry else 0) > FORMAT:
        raise ShowtellError(
            f"{memory.path} holds a vocabulary of format {found}, and this showtell reads up "
            f"to format {FORMAT}. Upgrade showtell. The file was not changed."
        )
    return int(found)


def is_background(labels: Mapping[str, str]) -> bool:
    """Whether a box's labels, or a photo's, say that it holds no object."""
    return set(labels.values()) == {FOREIGN}


class Label(NamedTuple):
    """An example without its features."""

    id: str
    box: Box | None
    said: Mapping[str, str]


@attrs.frozen(eq=False, kw_only=True)
class Example:
    """A taught photo, or one object in it."""

    hash: str
    path: str | None = None
    """Where the photo was. It is not needed again."""
    box: Box | None = None
    """x0, y0, x1, y1, in pixels of the upright photo."""
    features: Floats
    labels: Mapping[str, str] = attrs.field(factory=dict)
    """By family: a word, NONE or FOREIGN."""
    reviewed: frozenset[str] = frozenset()
    """The families whose label accepts or corrects a guess that was put up for review."""

    @property
    def id(self) -> str:
        return self.hash + ("" if self.box is None else "@{:g},{:g},{:g},{:g}".format(*self.box))

    def to_entry(self) -> Entry:
        labels = dict(sorted(self.labels.items()))
        manifest = {"hash": self.hash, "path": self.path, "box": self.box, "labels": labels}
        reviewed = {"reviewed": sorted(self.reviewed)} if self.reviewed else {}
        return Entry(manifest | reviewed, {"features": self.features})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        box, reviewed = entry.manifest["box"], entry.manifest.get("reviewed", ())
        read = {"box": box and tuple(box), "reviewed": frozenset(reviewed)}
        return cls(**{**entry.manifest, **entry.arrays, **read})


class Unit(NamedTuple):
    """What a family's examples are."""

    name: str
    plural: str
    gated: bool
    """Whether the family itself decides where it applies. Otherwise a detector does, and the
    background is the detector's: it is not counted, and it is all that a lone word needs."""


PHOTO, OBJECT = Unit("photo", "photos", gated=True), Unit("object", "boxes", gated=False)


@attrs.frozen(kw_only=True)
class Family:
    """Words that exclude each other, as the user gave them. A yes/no word is a family of one."""

    name: str
    kind: Kind
    order: int
    learner: Choice
    strictness: float
    counts: Mapping[str, int] = attrs.field(factory=dict)
    """How many examples have each word, or NONE."""

    reads_text: bool | None = None
    """Whether its learner and perceiver use the words' names. None in a family of format 1."""
    noun: str = ""
    """What its words are kinds of, such as "flower"."""
    descriptions: Mapping[str, str] = attrs.field(factory=dict)
    """Of the told words, which need no photo. A description may be empty."""
    targets: Mapping[str, Target] = attrs.field(factory=dict)
    """By word, what its threshold is set for."""
    rare: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    """The words that came with only a photo or two, when most of the others were well known."""
    updates: int = 0
    """How many labels have changed since it was last fitted in full."""
    objects: bool = False
    """Whether its words are of objects."""
    normal: str = ""
    """The word for the ordinary state, if it has one. Its other words are then defects."""
    false_alarms: float = FALSE_ALARMS
    """The share of good photos that its threshold is set to reject."""

    @property
    def unit(self) -> Unit:
        return OBJECT if self.objects else PHOTO

    @property
    def named(self) -> list[str]:
        """Its words, learned or waiting for more photos."""
        if self.kind != "choice":
            return [self.name]
        always = (self.normal, UNUSUAL) if self.normal else ()
        return sorted({*self.counts, *self.descriptions, *always} - {NONE})

    @property
    def fewest_photos(self) -> int:
        return 1 if self.reads_text else FEWEST_PHOTOS

    @property
    def outcomes(self) -> list[str]:
        """The words that can be learned, then NONE if it can. Empty if under two are left."""
        if self.normal:
            return self.named if self.counts.get(self.normal, 0) >= FEWEST_PHOTOS else []
        told = self.descriptions if self.reads_text else {}
        enough = [
            one
            for one in (*self.named, NONE)
            if one in told or self.counts.get(one, 0) >= self.fewest_photos
        ]
        if len(enough) == 1 and (enough[0] in told or (not self.unit.gated and enough[0] != NONE)):
            return [*enough, NONE]
        return enough if len(enough) > 1 else []

    @property
    def words(self) -> list[str]:
        return [outcome for outcome in self.outcomes if outcome != NONE]

    def with_rare(self, trusted: Collection[str]) -> Self:
        """A word that was once learned in full is `trusted`, however the others grow."""
        if self.normal:
            return self
        untold = [word for word in self.words if word not in self.descriptions]
        few = [word for word in untold if self.counts[word] < FEWEST_PHOTOS and word not in trusted]
        known = len(self.words) - sum(self.counts[word] < WELL_KNOWN for word in untold)
        return attrs.evolve(self, rare=few if known and 2 * known >= len(self.words) - 1 else ())

    @property
    def unrelated(self) -> str:
        """The label of a photo that the family should not apply to."""
        return NONE if self.kind == "choice" else FOREIGN

    def plain(self, word: str) -> str:
        """A word without the `family:` that tells it from another family's."""
        return word.removeprefix(f"{self.name}:")

    def stored(self, label: str) -> str:
        """A label as the file has it."""
        full = f"{self.name}:{self.plain(label)}"
        return full if full in self.counts or full in self.descriptions else self.plain(label)

    def spoken(self, label: str) -> str:
        """A label as a message gives it."""
        return label.strip() or ("none" if self.kind == "choice" else f"not {self.name}")

    def cell(self, label: str) -> str:
        """A label as a sheet gives it."""
        if self.kind == "choice":
            return self.plain(self.spoken(label))
        return "yes" if label.strip() else "no"

    def to_entry(self) -> Entry:
        fields = attrs.asdict(self, recurse=False) | {"learner": attrs.asdict(self.learner)}
        by_word = ("counts", "descriptions", "targets")
        return Entry(fields | {name: dict(sorted(fields[name].items())) for name in by_word})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        stored = entry.manifest
        targets = {word: Target(*target) for word, target in stored.get("targets", {}).items()}
        return cls(**{**stored, "learner": Choice(**stored["learner"]), "targets": targets})


def unit_of(families: Mapping[str, Family]) -> Unit:
    """That which a file's families share."""
    return next((family.unit for family in families.values()), PHOTO)


@attrs.frozen(kw_only=True)
class Defined:
    """A defined word. Its expression is kept, so that it never depends on a later grammar."""

    order: int
    sentence: str
    expression: Expression

    def to_entry(self) -> Entry:
        expression = to_json(self.expression)
        return Entry({"order": self.order, "sentence": self.sentence, "expression": expression})

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        return cls(**{**entry.manifest, "expression": from_json(entry.manifest["expression"])})


def read_families(memory: Memory) -> dict[str, Family]:
    return _in_order(Family, read_all(memory, FAMILIES))


def read_definitions(memory: Memory) -> dict[str, Defined]:
    return _in_order(Defined, read_all(memory, DEFINITIONS))


def read_examples(memory: Memory, ids: Iterable[str] | None = None) -> dict[str, Example]:
    """By id, in the ids' order, which is random and always the same."""
    entries = read_all(memory, EXAMPLES, ids)
    return {key: Example.from_entry(entries[key]) for key in sorted(entries)}


def read_labels(memory: Memory) -> dict[str, list[Label]]:
    """By their photo's hash."""
    labels: dict[str, list[Label]] = {}
    for key, one in sorted(memory.manifests(EXAMPLES).items()):
        label = Label(key, one["box"] and tuple(one["box"]), one["labels"])
        labels.setdefault(one["hash"], []).append(label)
    return labels


def read_heads(memory: Memory, names: Collection[str] | None = None) -> dict[str, FamilyHead]:
    """Of the families that have enough photos, or of those among `names`."""
    fitted = set(memory.names(DECISIONS))
    wanted = [n for n in read_families(memory) if n in fitted and (names is None or n in names)]
    return {n: FamilyHead.from_entry(e) for n, e in read_all(memory, DECISIONS, wanted).items()}


def read_head(memory: Memory) -> Head:
    families = read_heads(memory)
    needed = {key for family in families.values() for key in family.gate.examples}
    features = {key: example.features for key, example in read_examples(memory, needed).items()}
    named = any(family.gate.arrays for family in families.values())
    references = References(features, read_nouns(memory) if named else None)
    gates = [family.gate for family in families.values()]
    return Head(
        {n: attrs.evolve(f, gate=f.gate.beside(gates, references)) for n, f in families.items()},
        {word: defined.expression for word, defined in read_definitions(memory).items()},
        references,
    )


def read_nouns(memory: Memory) -> Nouns:
    arrays = read_all(memory, VOCABULARY, [NOUNS])[NOUNS].arrays
    return Nouns(arrays["directions"].astype(np.float32), arrays["columns"])


def write_nouns(memory: Memory, nouns: Nouns) -> None:
    halved = nouns.directions.astype(np.float16)
    memory.write(VOCABULARY, NOUNS, Entry({}, {"directions": halved, "columns": nouns.columns}))


def read_statistics(memory: Memory, family: str) -> Arrays:
    entries = read_all(memory, f"{STATISTICS}/{family}")
    return {name: entry.arrays["array"] for name, entry in entries.items()}


def write_statistics(memory: Memory, family: str, statistics: Arrays, *, only: bool) -> None:
    """Each is an entry, so that a large one is not written again. `only` removes any others."""
    shelf = memory.shelf(f"{STATISTICS}/{family}")
    for name in set(shelf) - set(statistics) if only else ():
        del shelf[name]
    shelf.update({name: Entry({}, {"array": array}) for name, array in statistics.items()})


def read_all(
    memory: Memory, namespace: str, names: Iterable[str] | None = None
) -> dict[str, Entry]:
    """The entries `names`, which must be there. By default, the whole namespace."""
    shelf = memory.shelf(namespace)
    try:
        return {name: shelf[name] for name in (shelf if names is None else names)}
    except KeyError as error:
        raise ShowtellError(
            f"The words file {memory.path} is damaged (one of its {namespace} is missing). "
            "Restore it from a copy, or teach its words again in a new file."
        ) from error


def _in_order(record: Any, entries: Mapping[str, Entry]) -> dict[str, Any]:
    """A memory's own order would change when `undo` puts an entry back."""
    names = sorted(entries, key=lambda name: entries[name].manifest["order"])
    return {name: record.from_entry(entries[name]) for name in names}
