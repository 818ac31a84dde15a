"""Keeping what was loaded from a file, until the file changes."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from core import Progress, ShowtellError
from core.files import SECOND, TICKS, file_version

T = TypeVar("T")


class Reloader(Generic[T]):
    """Threads may share it. Only one loads at a time."""

    def __init__(self, path: Path, load: Callable[[], T], progress: Progress | None = None) -> None:
        self._path, self._load, self._progress = path, load, progress or Progress()
        self._lock = threading.RLock()
        self._version: tuple[int, ...] | None = None
        self._value: T
        self._starting = threading.Lock()
        self._looking: tuple[threading.Thread, float] | None = None
        """The last thread that `within` started, and when."""
        self.loads = 0
        self.problem: str | None = None
        """Why the file as it is now cannot be loaded."""

    def current(self) -> T:
        with self._lock:
            if (version := file_version(self._path)) is None:
                time.sleep(TICKS[0] / SECOND)  # Which is far quicker than loading it twice.
                version = file_version(self._path)
            if version is None or version != self._version:
                self._version, self._value, self.loads = version, self._load(), self.loads + 1
                if self.loads > 1:
                    self._progress.note(f"Loaded {self._path} again.")
            self.problem = None
            return self._value

    def last_good(self) -> T:
        """What was loaded before, if the file is unusable now. `current` must have worked once."""
        with self._lock:
            try:
                self.current()
            except ShowtellError as error:
                if self.problem != str(error):
                    self._progress.warn(f"{error} The words that were loaded before stay in use.")
                self.problem = str(error)
            return self._value

    def within(self, seconds: float) -> T:
        """As `last_good`, but a load that outlasts `seconds` goes on behind what was there before.

        Nobody waits for that load again. A writer can keep the file locked for a long time.
        """
        asked = time.monotonic()
        while True:
            with self._starting:
                if self._looking is None or not self._looking[0].is_alive():
                    thread = threading.Thread(target=self.last_good, daemon=True)
                    self._looking = thread, time.monotonic()
                    thread.start()
                thread, began = self._looking
            thread.join(max(0, min(asked, began) + seconds - time.monotonic()))
            if thread.is_alive() or began >= asked:  # An earlier look may have missed a change.
                return self._value
