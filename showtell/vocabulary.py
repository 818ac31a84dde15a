"""The verbs of the `showtell` command, for Python."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import attrs

from core import Progress, UsageError, unknown_name
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.inputs import each_photo, name_of
from showtell_lib.inference import evaluation, review, tagging
from showtell_lib.inference.snapshot import Snapshot
from showtell_lib.results import Checked, Embedded, Found, KnownWord, Reviewed, Tagged, Taught
from showtell_lib.sources import (
    Photo,
    ReadOptions,
    Source,
    as_word,
    check_sheet_path,
    group_source,
    read_source,
    write_sheet,
)
from showtell_lib.storage.history import Steps
from showtell_lib.storage.learners import open_words
from showtell_lib.storage.listing import known_words
from showtell_lib.storage.records import FOREIGN, Family, read_families, read_space
from showtell_lib.storage.words_file import WordsFile, no_words
from showtell_lib.training.draft import Draft
from showtell_lib.training.labels import parse_labels, with_known_family
from showtell_lib.training.refit import save
from showtell_lib.training.teach import TeachOptions, teach
from showtell_lib.training.words import define, forget

Place = str | os.PathLike[str]


class Vocabulary:
    """The words in one file, which the first `teach` creates.

    Wherever photos are taken, give a file or a folder, a PIL image, uint8 pixels, float features
    from `embed`, or any iterable of those. Each verb sees the file's latest revision, and each
    change is one transaction. `perceiver` and its settings choose a new file's feature space; on
    an old file they may change only how it is computed.
    """

    def __init__(
        self,
        path: Place,
        *,
        perceiver: str | None = None,
        perceiver_settings: Json | None = None,
        device: Device = "auto",
        progress: Progress | None = None,
    ) -> None:
        self.path = Path(path)
        self._progress = progress or ConsoleProgress()
        self._extractor = FeatureExtractor(
            perceiver, perceiver_settings or {}, device, self._progress
        )
        self._file = WordsFile(self.path)
        self._loaded: tuple[object, bool, Snapshot] | None = None

    def snapshot(self, *, examples: bool = False) -> Snapshot:
        """The latest revision, which never changes. It is loaded again only if the file has."""
        with open_words(self.path) as memory, memory.reading():
            stat = self.path.stat()
            version = (stat.st_ino, stat.st_mtime_ns, stat.st_size, Steps.read(memory).revision)
            loaded = self._loaded
            if not loaded or loaded[0] != version or (examples and not loaded[1]):
                self._loaded = loaded = (version, examples, Snapshot.of(memory, examples=examples))
        return loaded[2]

    def teach(
        self,
        source: Place | Mapping[str, Any] | None = None,
        *,
        family: str | None = None,
        none: Any = (),
        learner: str | None = None,
        learner_settings: Json | None = None,
        strictness: float | None = None,
        read: ReadOptions | None = None,
    ) -> Taught:
        """Add or improve words, from a sheet, a folder of folders, or `{word: photos}`.

        `none` holds photos that have none of the words. Without a source, the other arguments
        apply to `family`, or to every family. `read` overrides how a sheet or folder is read.
        """
        options = TeachOptions(
            learner=learner, settings=learner_settings or {}, strictness=strictness
        )
        families = self._families()
        if source is not None:
            labels = self._read(source, family, families, read)
        elif not families:
            raise UsageError(f"{self.path} has no words yet, so name a sheet or folder to teach.")
        elif family is not None and (family := as_word(family, "The family")) not in families:
            raise unknown_name("family", family, families)
        else:
            labels = Source({n: f.kind for n, f in families.items() if family in (None, n)}, [])
        others = [Photo(one, dict.fromkeys(labels.kinds, FOREIGN)) for one in self._photos(none)]
        labels = attrs.evolve(labels, photos=[*labels.photos, *others])
        named = source if isinstance(source, str | os.PathLike) else ", ".join(labels.kinds)
        return teach(self._file, labels, options, self._extractor, f"teach {os.fspath(named)}")

    def label(self, photo: Any, *words: str) -> Taught:
        """Teach or correct one photo: `red`, `not sale`, `none`, or a new word as `colour=teal`."""
        if len(found := list(self._photos(photo))) != 1:
            raise UsageError(f"`label` takes one photo, not {len(found)}. For more, use `teach`.")
        said = parse_labels(words, self._families())
        labels: dict[str, Any] = {family: label for family, (_, label) in said.items()}
        source = Source({name: kind for name, (kind, _) in said.items()}, [Photo(found[0], labels)])
        description = f"label {name_of(found[0])} {' '.join(words)}"
        return teach(
            self._file, source, TeachOptions(must_learn=False), self._extractor, description
        )

    def define(self, sentence: str) -> KnownWord:
        """Add or replace a word that is defined on others. Its `reading` says how it was read."""
        with self._editing(f"define {sentence.strip()}") as draft:
            word = define(draft, sentence, self._progress)
        reading = str(draft.definitions[word].expression)
        return KnownWord(word=word, kind="defined", sentence=sentence.strip(), reading=reading)

    def forget(self, *words: str) -> list[str]:
        """Remove words or families. A word that others are defined on goes only with them."""
        with self._editing(f"forget {', '.join(words)}") as draft:
            return forget(draft, words, self._progress)

    def undo(self) -> str:
        """Reverse the last change, and say what it was."""
        return self._file.travel("undo")

    def redo(self) -> str:
        """Make again the change that was last undone, and say what it was."""
        return self._file.travel("redo")

    def tag(self, photos: Any) -> Iterator[Tagged]:
        """One answer for each photo, in order, as it is ready. An unreadable one has an `error`."""
        snapshot = self.snapshot()
        if snapshot.decisions is None:
            self._progress.warn(
                f"{self.path} came from a benchmark run, so it has only raw scores. They are not "
                "probabilities, and every photo gets each family's best word."
            )
        return tagging.tag(snapshot, self._photos(photos), self._extractor)

    def find(self, query: str, photos: Any, *, top: int | None = None) -> Found:
        """The photos that fit a query such as "red and not striped", best first."""
        return tagging.find(
            self.snapshot(), query, self._photos(photos), _count(top), self._extractor
        )

    def review(
        self, photos: Any, sheet: Place | None = None, *, top: int | None = None
    ) -> Reviewed:
        """The guesses, least sure first. `sheet` is a CSV, TSV or XLSX file to write them to."""
        if sheet is not None:
            check_sheet_path(Path(sheet))
        snapshot = self.snapshot(examples=True)
        reviewed = review.review(snapshot, self._photos(photos), _count(top), self._extractor)
        if sheet is not None and reviewed.rows:
            write_sheet(reviewed.header, reviewed.rows, Path(sheet), self._progress)
        return reviewed

    def check(
        self,
        source: Place | Mapping[str, Any],
        *,
        family: str | None = None,
        read: ReadOptions | None = None,
    ) -> Checked:
        """Precision, recall and confusions on labelled photos, which are not learned from."""
        snapshot = self.snapshot(examples=True)
        labels = self._read(source, family, snapshot.families, read)
        return evaluation.check(snapshot, labels, self._extractor)

    def words(self) -> list[KnownWord]:
        """The shown words, family by family, and then the defined ones."""
        with self._file.reading() as memory:
            known, families = known_words(memory), read_families(memory).values()
        if waiting := [word for one in families for word in one.named if word not in one.words]:
            self._progress.note(f"Waiting for more photos: {', '.join(waiting)}.")
        return known

    def embed(self, photos: Any) -> Embedded:
        """The photos' features in the words' space."""
        return tagging.embed(self.snapshot(), list(self._photos(photos)), self._extractor)

    def export(
        self,
        path: Place,
        *,
        input: Literal["features", "images"] = "features",
        words: list[str] | None = None,
    ) -> None:
        """Write an ONNX model that gives the answers of `tag`. It holds taught photos' features."""
        from exports import export_words

        with open_words(self.path) as memory:
            export_words(memory, Path(path), input=input, words=words, progress=self._progress)

    @contextmanager
    def _editing(self, description: str) -> Iterator[Draft]:
        with self._file.editing(description) as memory:
            if (space := read_space(memory)) is None:
                raise no_words(self.path)
            yield (draft := Draft(memory))
            save(draft, space, self._extractor)

    def _photos(self, photos: Any) -> Iterator[Any]:
        return each_photo(photos, self._progress.warn)

    def _families(self) -> dict[str, Family]:
        with self._file.reading(missing_ok=True) as memory:
            return read_families(memory)

    def _read(
        self,
        source: Place | Mapping[str, Any],
        family: str | None,
        families: Mapping[str, Family],
        options: ReadOptions | None,
    ) -> Source:
        if isinstance(source, Mapping):
            groups = {word: list(self._photos(photos)) for word, photos in source.items()}
            if not any(groups.values()):
                raise UsageError("There are no photos to learn from. Give each word some.")
            name = " or ".join(sorted(groups))[:100] if family is None else family
            read = group_source(groups, as_word(name, "The family's name"))
        else:
            kinds = {name: known.kind for name, known in families.items()}
            words = {name: known.named for name, known in families.items()}
            read = read_source(Path(source), family, kinds, known_words=words, options=options)
        if family is None:
            headed = not isinstance(source, Mapping) and Path(source).is_file()
            read = with_known_family(read, families, headed=headed)
        for note in read.notes:
            self._progress.note(note)
        for warning in read.warnings:
            self._progress.warn(warning)
        return read


def _count(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise UsageError(f"The top {top} is no photos. Ask for 1 or more.")
    return top
