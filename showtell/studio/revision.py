"""One revision of the words file, and its answers for the whole library."""

import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import attrs
import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from core import Floats, UsageError, unknown_name
from core.types import Flags
from showtell.studio.library import Contents
from showtell.words.inference.review import sureness
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage import records
from showtell.words.storage.history import Steps
from showtell.words.storage.records import Defined, Example, Family
from showtell.words.storage.words_file import WordsFile, taught_space
from showtell.words.training.quality import OutOfFold
from showtell_lib.features.space import FeatureSpace
from showtell_lib.objects import Detected

ROWS_AT_ONCE = 1024


@attrs.frozen(eq=False)
class Answers:
    """A row for each photo. Those that are not `known` yet hold zeros."""

    known: Flags
    scores: Floats
    present: Flags
    """Both are [photos, words]."""
    unfamiliar: Flags
    sureness: Floats

    @classmethod
    def of(
        cls, snapshot: Snapshot | None, contents: Contents, earlier: "Answers | None" = None
    ) -> "Answers":
        """Only the photos that `earlier` lacks are predicted."""
        count, width = len(contents), len(snapshot.words) if snapshot else 0
        answers = cls(
            np.zeros(count, bool),
            np.zeros((count, width), np.float32),
            np.zeros((count, width), bool),
            np.zeros(count, bool),
            np.zeros(count, np.float32),
        )
        if not (snapshot and contents.has_photos_of(snapshot.space)):
            return answers
        arrays = attrs.astuple(answers, recurse=False)
        if earlier:
            kept = np.flatnonzero(earlier.known[:count] & contents.ready[: len(earlier.known)])
            for new, old in zip(arrays, attrs.astuple(earlier, recurse=False), strict=True):
                new[kept] = old[kept]
        missing = np.flatnonzero(contents.ready & ~answers.known)
        for start in range(0, len(missing), ROWS_AT_ONCE):
            said = snapshot.predict(contents.features[rows := missing[start:][:ROWS_AT_ONCE]])
            parts = (True, said.scores, said.present, said.unfamiliar, sureness(said))
            for new, part in zip(arrays, parts, strict=True):
                new[rows] = part
        return answers


@attrs.define(eq=False, kw_only=True)
class Revision:
    """Unlike a snapshot, it also stands for a file with no learned word, or for no file."""

    version: int
    space: FeatureSpace | None
    families: Mapping[str, Family]
    definitions: Mapping[str, Defined]
    examples: Mapping[str, Example]
    steps: Steps
    snapshot: Snapshot | None
    validations: dict[str, OutOfFold] = attrs.field(factory=dict)
    detected: dict[str | None, Detected] = attrs.field(factory=dict)
    """By content hash, as they are asked for."""
    _lock: threading.Lock = attrs.field(factory=threading.Lock)
    _answered: tuple[Contents, Answers] | None = None

    @classmethod
    def read(cls, path: Path, version: int) -> Self:
        with WordsFile(path).reading(missing_ok=True) as memory:
            space = taught_space(memory)
            snapshot = Snapshot.of(memory, examples=True) if memory.words else None
            return cls(
                version=version,
                space=space,
                families=records.read_families(memory),
                definitions=records.read_definitions(memory),
                examples=snapshot.examples if snapshot else records.read_examples(memory),
                steps=Steps.read(memory),
                snapshot=snapshot,
            )

    @cached_property
    def columns(self) -> dict[str, int]:
        return {w: column for column, w in enumerate(self.snapshot.words if self.snapshot else ())}

    @cached_property
    def by_photo(self) -> Mapping[str, list[Example]]:
        return map_reduce(self.examples.values(), lambda one: one.hash)

    def learned(self) -> Snapshot:
        if self.snapshot is None:
            raise UsageError("No word is learned yet. Name some, or label a few photos of each.")
        return self.snapshot

    def family(self, name: str) -> Family:
        if name not in self.families:
            raise unknown_name("family", name, self.families)
        return self.families[name]

    def labels(self, key: str | None) -> dict[str, str | None]:
        """Of the example with this id, which for a whole photo is its content hash, by family."""
        example = self.examples.get(key or "")
        return {n: label.strip() or None for n, label in example.labels.items()} if example else {}

    def taught_rows(self, contents: Contents, family: str | None = None) -> NDArray[np.intp]:
        """The photos that have a label, for `family` or for any."""
        keys = {
            one.hash for one in self.examples.values() if family is None or family in one.labels
        }
        return np.flatnonzero([key in keys for key in contents.keys[: len(contents)]])

    def answers(self, contents: Contents) -> Answers:
        with self._lock:
            before, earlier = self._answered or (None, None)
            if earlier is None or before is not contents:
                usable = before is not None and before.generation == contents.generation
                earlier = Answers.of(self.snapshot, contents, earlier if usable else None)
                self._answered = contents, earlier
            return earlier
