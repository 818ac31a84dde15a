"""Keeping a snapshot's answers for the whole library, so that each photo is predicted once."""

import threading

import attrs
import numpy as np

from core import Floats
from core.types import Flags
from showtell.studio.library import Contents
from showtell.words.inference.snapshot import Snapshot
from showtell.words.training.quality import OutOfFold


@attrs.frozen(eq=False)
class Table:
    """The predictions' columns, with a row for each photo. One not yet `known` holds zeros."""

    known: Flags
    scores: Floats
    chances: Floats
    present: Flags
    """These three are [photos, words]."""
    unfamiliar: Flags
    sureness: Floats

    @classmethod
    def empty(cls, photos: int, words: int) -> "Table":
        kinds = (
            ((), bool),
            ((words,), "f"),
            ((words,), "f"),
            ((words,), bool),
            ((), bool),
            ((), "f"),
        )
        return cls(*(np.zeros((photos, *shape), kind) for shape, kind in kinds))


@attrs.define(eq=False)
class Answers:
    snapshot: Snapshot
    version: int
    """It grows whenever the file is found changed."""
    validations: dict[str, OutOfFold] = attrs.field(factory=dict)
    """By family, as they are asked for."""
    outdated: bool = False
    """Nobody waits for the answers of a file that has changed, so their work is cut short."""
    _lock: threading.Lock = attrs.field(factory=threading.Lock)
    _last: tuple[Contents, Table] | None = None

    @property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.snapshot.labels.words)}

    def table(self, contents: Contents, *, quick: bool = False) -> Table:
        """If `quick`, photos that must first be read from the feature cache are left unknown."""
        if quick and contents.has_regions:
            last = self._last if self._last and self._last[0] is contents else None
            return last[1] if last else Table.empty(len(contents), len(self.columns))
        with self._lock:
            if self._last is None or self._last[0] is not contents:
                self._last = contents, self._completed(contents)
            return self._last[1]

    def _completed(self, contents: Contents) -> Table:
        table = Table.empty(len(contents), len(self.columns))
        arrays = attrs.astuple(table, recurse=False)
        if self._last and self._last[0].generation == contents.generation:
            known = self._last[1].known
            kept = np.flatnonzero(known[: len(contents)] & contents.ready[: len(known)])
            for new, old in zip(arrays, attrs.astuple(self._last[1], recurse=False), strict=True):
                new[kept] = old[kept]
        missing = np.flatnonzero(~table.known).tolist()
        for rows, percepts in contents.batches(missing, self.snapshot):
            said = self.snapshot.predictions(percepts).by_photo
            parts = (True, said.scores, said.chances, said.present, said.unfamiliar, said.sureness)
            for new, part in zip(arrays, parts, strict=True):
                new[rows] = part
            if self.outdated and contents.has_regions:
                break
        return table
