"""What is served: a words file or an exported model, loaded again when its file changes."""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import attrs
import numpy as np

from core import Floats, Perceiver, Progress, Regions, ShowtellError, UnreadableObject
from core.regions import PackedRegions
from core.types import Device, Json
from exports.loader import ModelError
from exports.scoring import open_image_model, records
from showtell.vocabulary import Vocabulary
from showtell.words.inference.detection import detector_of, objects_in
from showtell.words.results import Tagged, tag_line
from showtell_lib.objects import Detected, detect_line

SQLITE = b"SQLite format 3\0"


class Tagger(Protocol):
    revision: int | None
    words: list[Json]
    """As `words --json` lists them."""
    objects: bool
    """Whether they are of objects in photos."""

    def tag(self, paths: Sequence[Path]) -> list[Json]:
        """`tag`'s line for each, or `detect`'s if the words are of objects."""


class WordsTagger:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._snapshot = vocabulary.snapshot()
        self.revision: int | None = self._snapshot.revision
        self.words: list[Json] = [attrs.asdict(known) for known in vocabulary.words()]
        self.objects = self._snapshot.space.objects
        self._perceiver = vocabulary.extractor.perceiver(self._snapshot.space)
        if self.objects:
            detector_of(self._snapshot)
        # The model loads now, so that the first request neither waits for it nor finds it broken.
        self._snapshot.predict(self._perceiver.perceive([np.zeros((32, 32, 3), np.uint8)]))

    def tag(self, paths: Sequence[Path]) -> list[Json]:
        if self.objects:
            return [*map(detect_line, self._detect(paths))]
        outcomes = perceive_each(self._perceiver, paths)
        read = [one for one in outcomes if not isinstance(one, UnreadableObject)]
        answers = self._snapshot.tag(np.stack(read)) if read else iter(())
        return [
            tag_line(
                Tagged("", error=one.reason) if isinstance(one, UnreadableObject) else next(answers)
            )
            for one in outcomes
        ]

    def _detect(self, paths: Sequence[Path]) -> Iterator[Detected]:
        # The regions are packed as the cache would pack them, which rounds their features.
        for one in perceive_each(PackedRegions(self._perceiver), paths):
            if isinstance(one, UnreadableObject):
                yield Detected("", error=one.reason)
            else:
                yield objects_in(self._snapshot, "", Regions.unpack(one))


class ModelTagger:
    def __init__(self, path: Path, device: Device) -> None:
        try:
            self._model = model = open_image_model(path, device)
        except ModelError as error:
            raise ShowtellError(str(error)) from error
        family_of = {word: name for name, words in model.families.items() for word in words}
        self.revision: int | None = None
        self.objects = "found" in model.outputs
        self.words: list[Json] = [{"word": w, "family": family_of.get(w)} for w in model.words]

    def tag(self, paths: Sequence[Path]) -> list[Json]:
        try:
            return list(records(self._model, paths))
        except ModelError as error:
            raise ShowtellError(str(error)) from error


def perceive_each(perceiver: Perceiver, paths: Sequence[Path]) -> list[Floats | UnreadableObject]:
    """Past the feature cache, which would otherwise grow with every request."""
    try:
        return list(perceiver.perceive(paths))
    except UnreadableObject as error:
        if len(paths) == 1:
            return [error]
        return [perceive_each(perceiver, [path])[0] for path in paths]


def load(vocabulary: Vocabulary, device: Device) -> Tagger:
    """By what the file holds, or else by its name."""
    path = vocabulary.path
    try:
        with path.open("rb") as file:
            is_words = file.read(len(SQLITE)) == SQLITE or path.suffix == ".words"
    except OSError as error:
        raise ShowtellError(
            f"Cannot open {path}: {error.strerror}. Name a words file or an exported model."
        ) from error
    return WordsTagger(vocabulary) if is_words else ModelTagger(path, device)


def file_version(path: Path) -> object:
    """Something that differs after any change to the file. None if it is not there."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Reloader:
    """The tagger for a file as it is now, or the last good one while the file is unusable."""

    def __init__(self, path: Path, load: Callable[[], Tagger], progress: Progress) -> None:
        self._path, self._load, self._progress = path, load, progress
        self._lock = threading.Lock()
        self._version = file_version(path)
        self._tagger = load()
        self.problem: str | None = None
        """Why the file on disk is not the one being served."""

    def current(self, *, wait: bool = True) -> Tagger:
        """Without `wait`, the old one if another thread is loading the new."""
        if self._lock.acquire(blocking=wait):
            try:
                self._refresh()
            finally:
                self._lock.release()
        return self._tagger

    def _refresh(self) -> None:
        if (version := file_version(self._path)) == self._version:
            return
        self._version = version
        try:
            self._tagger, self.problem = self._load(), None
            self._progress.note(f"Loaded {self._path} again.")
        except ShowtellError as error:
            self.problem = str(error)
            self._progress.warn(f"{error} The words that were loaded before are still served.")
