"""Opening a words file: to look at it, to change it, or to answer from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import attrs

from core import Floats, Memory, Registry, ShowtellError, Word
from showtell_lib.decisions import Head, load_head
from showtell_lib.decisions.records import PHOTOS, Settings, read_definitions, read_families
from showtell_lib.results import KnownWord, Quality
from showtell_lib.storage import history
from showtell_lib.storage.learners import open_words, score_words
from showtell_lib.training.labels import Ledger, read_ledger


@contextmanager
def looking_at(path: Path) -> Iterator[Memory]:
    """The file's memory, or an empty one if there is no file yet."""
    if path.is_dir() or (path.exists() and path.stat().st_size):
        # `create` lets it finish a file whose first writer was killed. It creates none here.
        with open_words(path, create=True) as memory:
            yield memory
    else:
        yield Registry.installed().memories["ram"].create()


@contextmanager
def writing_to(path: Path, description: str, *, create: bool = False) -> Iterator[history.Journal]:
    with open_words(path, create=create) as memory, history.step(memory, description) as journal:
        taught_settings(journal)
        yield journal


def taught_settings(memory: Memory) -> Settings | None:
    """None if the file is still empty. A file that a benchmark made is refused."""
    if (settings := Settings.read(memory)) is None and memory.namespaces() not in (
        [],
        [history.HISTORY],
    ):
        raise _only_raw_scores(memory.path)
    return settings


def describe(memory: Memory) -> list[KnownWord]:
    if Settings.read(memory) is None:
        stored = {word: Word.read(memory, word) for word in memory.words}
        return [
            KnownWord(word=word, kind="shown", family=raw.family, learner=raw.learner.name)
            for word, raw in stored.items()
        ]
    ledger = read_ledger(memory)
    shown = [
        KnownWord(
            word=word,
            kind="shown",
            family=name if ledger[name].kind == "choice" else None,
            learner=ledger[name].learner.name,
            quality=Quality(**family.quality["words"][word]),
        )
        for name, family in read_families(memory).items()
        for word in family.words
    ]
    return shown + [
        KnownWord(word=word, kind="defined", sentence=told.sentence, reading=str(told.expression))
        for word, told in read_definitions(memory).items()
    ]


@attrs.frozen(eq=False)
class Snapshot:
    """One state of a file, in memory, so that a long `tag` neither blocks nor sees a change."""

    path: Path
    settings: Settings
    memory: Memory
    ledger: Ledger
    taught: Head | None

    @classmethod
    def of(cls, path: Path) -> Self:
        with open_words(path) as memory:
            return history.consistently(memory, lambda memory: cls._read(path, memory))

    @classmethod
    def _read(cls, path: Path, memory: Memory) -> Self:
        settings = Settings.read(memory)
        if (first := next(iter(memory.words), None)) is None:
            raise no_words(path)
        if settings is None:
            word = Word.read(memory, first)
            settings = Settings(word.perceiver, word.space, 0)
        copy = Registry.installed().memories["ram"].create()
        for namespace in set(memory.namespaces()) - {PHOTOS, history.HISTORY}:
            copy.shelf(namespace).update(memory.shelf(namespace))
        return cls(path, settings, copy, read_ledger(copy), load_head(memory))

    @property
    def head(self) -> Head:
        if self.taught is None:
            raise _only_raw_scores(self.path)
        return self.taught

    def raw_scores(self, features: Floats) -> Floats:
        """Of every shown word."""
        words = list(self.taught.lexicon.family_of if self.taught else self.memory.words)
        return score_words(self.memory, features, words)


def no_words(path: Path) -> ShowtellError:
    return ShowtellError(f"{path} has no learned words yet. Add some with `showtell teach`.")


def _only_raw_scores(path: Path | None) -> ShowtellError:
    return ShowtellError(
        f"{path} came from a benchmark run, so it has only raw scores, and no photos to calibrate "
        "or refit from. It was not changed. Teach your words in another file."
    )
