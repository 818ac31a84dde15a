"""The thread that finds the photos and perceives them, and what it has to report."""

import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
from more_itertools import chunked, partition

from core import GridPerceiver, RegionPerceiver, Registry, ShowtellError
from core.errors import first_line
from core.perceiver import TextTower
from core.progress import Advance, ConsoleProgress
from core.settings import Choice
from showtell.studio.folders import Folders
from showtell.studio.library import Library
from showtell.studio.models import Job
from showtell.vocabulary import Vocabulary
from showtell.words.decisions.nouns import embed_nouns
from showtell.words.training.perceiver_selection import default_space
from showtell_lib.features.photos import PhotoRef
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources.photo_files.walking import VIDEO_SUFFIXES, suffix_of

FOUND_AT_ONCE = 500
SECONDS_TO_STOP = 10
READING_NOUNS = "read the common nouns that your names are weighed against, once"
_NEEDS = {"photos": {}, "objects": {"boxes": True}, "parts": {"grid": True}}


class Notes(ConsoleProgress):
    """What a request's own work says goes back to the page. The rest goes to the terminal."""

    def __init__(self) -> None:
        self.last: str | None = None
        self._thread = threading.local()

    def note(self, message: str) -> None:
        if (kept := getattr(self._thread, "kept", None)) is not None:
            kept.append(message.removeprefix("Warning: "))
        else:
            self.last = message
            super().note(message)

    @contextmanager
    def bar(self, label: str, total: int, unit: str) -> Iterator[Advance]:
        done = 0
        with ConsoleProgress().bar(label, total, unit) as in_terminal:

            def advance(count: int) -> None:
                nonlocal done
                in_terminal(count)
                self.last = f"{(done := done + count) / max(total, 1):.0%} is done."

            yield advance
        self.last = None

    @contextmanager
    def kept(self) -> Iterator[list[str]]:
        outer = getattr(self._thread, "kept", None)
        self._thread.kept = kept = list[str]()
        try:
            yield kept
        finally:
            self._thread.kept = outer


class Loader:
    def __init__(
        self, vocabulary: Vocabulary, stored: FeatureSpace | None, folders: Folders, notes: Notes
    ) -> None:
        self._vocabulary, self._folders, self._notes = vocabulary, folders, notes
        self.library = Library(folders.added, vocabulary.extractor)
        self.clips: list[Path] = []
        """The videos. A clip's number is its place."""
        self._expect(stored, stored.perceiver if stored else vocabulary.extractor.first_choice())
        self.job = self._expected
        """What the file's words are of, or are to be."""
        self.text_side = threading.Lock()
        """Held while names are read, so that two threads do not both read the common nouns."""
        self._asked, self._listed = 1, 0
        """How often a search of the folders was asked for, and which was the last to be done."""
        self.problem: str | None = None
        self.notices: list[str] = []
        self._wanted, self._stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="perceiving", daemon=True)

    def _expect(self, stored: FeatureSpace | None, choice: Choice) -> None:
        # Asking the vocabulary for its perceiver would begin the download before it is announced.
        extractor, spec = self._vocabulary.extractor, Registry.installed().perceivers[choice.name]
        space, changes = (stored.space, extractor.settings) if stored else ({}, {})
        unloaded = spec.restore(
            choice.settings, space, changes, device=extractor.device, progress=self._notes
        )
        self.plan = list(unloaded.plan())
        self.reads_text = isinstance(unloaded, TextTower)
        objects = isinstance(unloaded, RegionPerceiver)
        self._expected: Job = _job(objects, isinstance(unloaded, GridPerceiver))
        self._expects_names = stored is None and not objects

    @property
    def switching(self) -> bool:
        """Whether the library is still that of another job."""
        return self.job != self._expected

    @property
    def listing(self) -> bool:
        return self._listed < self._asked

    def start(self) -> None:
        self._wanted.set()
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wanted.set()
        self._thread.join(SECONDS_TO_STOP)

    def rescan(self) -> None:
        """Look for new photos, and try again whatever failed."""
        self._asked, self.problem = self._asked + 1, None
        self._wanted.set()

    def switch(self, job: Job) -> None:
        """Of a file that is still empty."""
        self.job = job
        self.rescan()

    def follow(self, stored: FeatureSpace) -> None:
        """A first `teach` may choose another space than was expected. It outlasts an undo."""
        self._vocabulary.extractor.kept_space = stored
        self.job = self._expected = _job(stored.objects, stored.grid)
        if self.library.use(stored):
            self._wanted.set()

    def space(self) -> FeatureSpace:
        if (space := self.library.contents().space) is None:
            space = default_space(self._vocabulary.extractor, **_NEEDS[self._expected])
            self.library.use(space)
        return space

    def perceive(self, rows: Sequence[int]) -> None:
        """In the caller's thread. A file that has changed since it was perceived is read again."""
        space, paths, left = self.space(), self.library.contents().paths, iter(rows)
        for batch in self._vocabulary.extractor.batches((PhotoRef(paths[r]) for r in rows), space):
            self.library.store(islice(left, len(batch)), batch, space)
            if threading.current_thread() is self._thread and (
                self._stopping or self._wanted.is_set()
            ):
                return

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopping:
            self._wanted.clear()
            try:
                self._work()
            except Exception as error:
                if self._stopping:
                    return
                if not (expected := isinstance(error, ShowtellError)):
                    traceback.print_exc()
                self.problem = str(error) if expected else first_line(error)
                self._notes.warn(self.problem)

    def _work(self) -> None:
        asked, notices = self._asked, list[str]()
        if self.switching:
            (extractor := self._vocabulary.extractor).kept_space = None
            self._expect(None, extractor.first_choice(**_NEEDS[self.job]))
            self.library.use(None)
        if rescanned := self._listed < asked:
            for found in chunked(self._folders.find(notices.append), FOUND_AT_ONCE):
                photos, videos = partition(_is_video, found)
                self.library.extend(photos)
                self.clips = list(dict.fromkeys([*self.clips, *map(Path, map(str, videos))]))
                if self._stopping:
                    return
            self._listed, self.notices = asked, notices
        perceiver = self._vocabulary.extractor.perceiver(self.space())
        self.reads_text = perceiver.embeds_text
        if self.plan:
            perceiver.perceive([np.zeros((32, 32, 3), np.uint8)])
        if self._expects_names and isinstance(perceiver, TextTower) and self.reads_text:
            self.plan, self._notes.last = [READING_NOUNS], None
            with self.text_side:
                embed_nouns(perceiver)  # Into the cache, while the user thinks of names.
        self.plan, self._expects_names = [], False
        contents = self.library.contents()
        self.perceive(np.flatnonzero(contents.waiting).tolist())
        if rescanned:  # A file may have been edited since it was perceived.
            self.perceive(np.flatnonzero(contents.ready).tolist())


def _job(objects: bool, grid: bool) -> Job:
    return "parts" if grid else "objects" if objects else "photos"


def _is_video(found: object) -> bool:
    return isinstance(found, Path) and suffix_of(found.name) in VIDEO_SUFFIXES
