"""Opening a words file: to read one revision of it, or to make the next."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from core import Memory, Registry, ShowtellError
from showtell.words.storage import history, migration
from showtell.words.storage.history import Direction, Journal, Steps
from showtell.words.storage.learners import open_words
from showtell.words.storage.records import read_space
from showtell_lib.features.space import FeatureSpace


def in_ram() -> Memory:
    return Registry.installed().memories["ram"].create()


@contextmanager
def current(memory: Memory) -> Iterator[Memory]:
    """One revision of `memory`, in today's format. Nothing is written to it."""
    with memory.reading():
        if not migration.is_format_1(memory):
            yield memory
            return
        migration.copy_upgraded(memory, copy := in_ram())
    copy.path = memory.path
    yield copy


def taught_space(memory: Memory) -> FeatureSpace | None:
    """None if the file is still empty. A file that a benchmark made is refused."""
    space = read_space(memory)
    if space is None and not all(map(history.is_history, memory.namespaces())):
        raise only_raw_scores(memory.path)
    return space


class _Unchanged(Exception):
    """Rolls back a migration that no change followed."""


@attrs.define
class WordsFile:
    path: Path
    _committed: tuple[int, str] | None = attrs.field(default=None, init=False)

    @contextmanager
    def reading(self, *, missing_ok: bool = False) -> Iterator[Memory]:
        """With `missing_ok`, a file that is not there yet reads as an empty one."""
        path = self.path
        if missing_ok and not (path.is_dir() or (path.exists() and path.stat().st_size)):
            yield in_ram()
            return
        # `create` lets it finish a file whose first writer was killed. It creates none here.
        with open_words(self.path, create=missing_ok) as memory, current(memory) as revision:
            yield revision

    @contextmanager
    def editing(self, description: str, *, create: bool = False) -> Iterator[Journal]:
        """One transaction, and one step of the history."""
        with suppress(_Unchanged), self._migrated(create) as memory:
            with history.step(memory, description) as journal:
                taught_space(journal)
                yield journal
            if not journal.before:
                raise _Unchanged
            self._committed = (Steps.read(memory).revision, description)

    def travel(self, direction: Direction) -> str:
        """Undo or redo one step, and return its description."""
        with self._migrated(False) as memory:
            description = history.travel(memory, direction)
            self._committed = (Steps.read(memory).revision, f"{direction} {description}")
        return description

    def saved(self) -> str | None:
        """The last change made through this object, if it reached the file.

        The file is asked, because an interruption can come at any moment of a commit.
        """
        if self._committed is None:
            return None
        with self.reading(missing_ok=True) as memory:
            number, description = self._committed
            return description if Steps.read(memory).revision >= number else None

    @contextmanager
    def _migrated(self, create: bool) -> Iterator[Memory]:
        with open_words(self.path, create=create) as memory, memory.transaction():
            if migration.is_format_1(memory):
                migration.migrate(memory)
            yield memory


def no_words(path: Path | None) -> ShowtellError:
    return ShowtellError(
        f"{path or 'The memory'} holds no words yet. Add some with `showtell teach`."
    )


def only_raw_scores(path: Path | None) -> ShowtellError:
    return ShowtellError(
        f"{path} came from a benchmark run, so it has only raw scores, and no photos to calibrate "
        "or refit from. It was not changed. Teach your words in another file."
    )
