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

    def last_good(self, *, wait: bool = True) -> T:
        """What was loaded before, if the file is unusable now. `current` must have succeeded once.

        Without `wait`, that is also given while another thread loads.
        """
        if self._lock.acquire(blocking=wait):
            try:
                self.current()
            except ShowtellError as error:
                if self.problem != str(error):
                    self._progress.warn(f"{error} The words that were loaded before stay in use.")
                self.problem = str(error)
            finally:
                self._lock.release()
        return self._value
