"""The verbs of the `showtell` command, for Python."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from core import Progress, UsageError
from core.errors import unknown_name
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell_lib.decisions.records import Settings
from showtell_lib.features.extractor import FeatureExtractor, each_photo, name_of
from showtell_lib.inference import evaluation, review, tagging
from showtell_lib.inference.snapshot import Snapshot, describe, looking_at, no_words, writing_to
from showtell_lib.results import Checked, Embedded, Found, KnownWord, Reviewed, Tagged, Taught
from showtell_lib.sources import Photo, Source, as_word, read_source
from showtell_lib.sources.folders import group_source
from showtell_lib.storage import history
from showtell_lib.storage.learners import open_words
from showtell_lib.training import edit, teach
from showtell_lib.training.labels import FOREIGN, Ledger, read_ledger, with_known_family

Place = str | os.PathLike[str]


class Vocabulary:
    """The words in one file, which the first `teach` creates.

    Wherever photos are taken, give a file or a folder, a PIL image, uint8 pixels, float features
    from `embed`, or any iterable of those. Each verb opens the file afresh, and each change is
    one transaction. `perceiver` and its settings choose a new file's feature space; on an old
    file they may change only how it is computed.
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
        self._extractor = FeatureExtractor(
            perceiver, perceiver_settings or {}, device, progress or ConsoleProgress()
        )

    def teach(
        self,
        source: Place | Mapping[str, Any] | None = None,
        *,
        family: str | None = None,
        none: Any = (),
        learner: str | None = None,
        learner_settings: Json | None = None,
        strictness: float | None = None,
    ) -> Taught:
        """Add or improve words, from a sheet, a folder of folders, or `{word: photos}`.

        `none` holds photos that have none of the words. Without a source, the other arguments
        apply to `family`, or to every family.
        """
        wishes = teach.Wishes(
            learner=learner, settings=learner_settings or {}, strictness=strictness
        )
        ledger = self._ledger()
        if source is not None:
            read = self._read(source, family, ledger)
        elif not ledger:
            raise UsageError(f"{self.path} has no words yet, so name a sheet or folder to teach.")
        elif family is not None and (family := as_word(family, "The family")) not in ledger:
            raise unknown_name("family", family, ledger)
        else:
            read = Source({n: old.kind for n, old in ledger.items() if family in (None, n)}, [])
        if others := [
            Photo(image, dict.fromkeys(read.kinds, FOREIGN)) for image in each_photo(none)
        ]:
            read = Source(read.kinds, [*read.photos, *others])
        named = (
            os.fspath(source) if isinstance(source, str | os.PathLike) else ", ".join(read.kinds)
        )
        return teach.teach(self.path, read, wishes, self._extractor, f"teach {named}")

    def label(self, photo: Any, *words: str) -> Taught:
        """Teach or correct one photo: `red`, `not sale`, `none`, or a new word as `colour=teal`."""
        if len(found := list(each_photo(photo))) != 1:
            raise UsageError(f"`label` takes one photo, not {len(found)}. For more, use `teach`.")
        told = edit.read_labels(words, self._ledger())
        labels: dict[str, Any] = {family: label for family, (_, label) in told.items()}
        source = Source({name: kind for name, (kind, _) in told.items()}, [Photo(found[0], labels)])
        description = f"label {name_of(found[0])} {' '.join(words)}"
        wishes = teach.Wishes(must_learn=False)
        return teach.teach(self.path, source, wishes, self._extractor, description)

    def define(self, sentence: str) -> KnownWord:
        """Add or replace a word that is defined on others. Its `reading` says how it was read."""
        with writing_to(self.path, f"define {sentence.strip()}") as memory:
            definition = edit.define(memory, sentence, self._extractor)
            return next(known for known in describe(memory) if known.word == definition.word)

    def tag(self, photos: Any) -> Iterator[Tagged]:
        """One answer for each photo, in order, as it is ready. An unreadable one has an `error`."""
        snapshot = Snapshot.of(self.path)
        if snapshot.taught is None:
            self._extractor.progress.warn(
                f"{self.path} came from a benchmark run, so it has only raw scores. They are not "
                "probabilities, and every photo gets each family's best word."
            )
        return tagging.tag(snapshot, each_photo(photos), self._extractor, snapshot.taught)

    def find(self, query: str, photos: Any, *, top: int | None = None) -> Found:
        """The photos that fit a query such as "red and not striped", best first."""
        snapshot = Snapshot.of(self.path)
        return tagging.find(snapshot, query, each_photo(photos), _count(top), self._extractor)

    def review(
        self, photos: Any, sheet: Place | None = None, *, top: int | None = None
    ) -> Reviewed:
        """The guesses, least sure first. `sheet` is a CSV, TSV or XLSX file to write them to."""
        if sheet is not None:
            review.check_sheet_path(Path(sheet))
        snapshot = Snapshot.of(self.path)
        reviewed = review.review(snapshot, each_photo(photos), _count(top), self._extractor)
        if sheet is not None and reviewed.rows:
            review.write_sheet(reviewed, Path(sheet), self._extractor.progress)
        return reviewed

    def check(self, source: Place | Mapping[str, Any], *, family: str | None = None) -> Checked:
        """Precision, recall and confusions on labelled photos, which are not learned from."""
        snapshot = Snapshot.of(self.path)
        return evaluation.check(
            snapshot, self._read(source, family, snapshot.ledger), self._extractor
        )

    def words(self) -> list[KnownWord]:
        """The shown words, family by family, and then the defined ones."""
        with open_words(self.path) as memory:
            known, ledger = history.consistently(memory, lambda m: (describe(m), read_ledger(m)))
        waiting = [w for labels in ledger.values() for w in labels.named if w not in labels.words]
        if waiting:
            self._extractor.progress.note(f"Waiting for more photos: {', '.join(waiting)}.")
        return known

    def forget(self, *words: str) -> list[str]:
        """Remove words or families. A word that others are defined on goes only with them."""
        with writing_to(self.path, f"forget {', '.join(words)}") as memory:
            return edit.forget(memory, words, self._extractor)

    def undo(self) -> str:
        """Reverse the last change, and say what it was."""
        with open_words(self.path) as memory:
            Settings.read(memory)
            return history.undo(memory)

    def embed(self, photos: Any) -> Embedded:
        """The photos' features in the words' space."""
        return tagging.embed(Snapshot.of(self.path), list(each_photo(photos)), self._extractor)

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
            if not memory.words:
                raise no_words(self.path)
            export_words(
                memory, Path(path), input=input, words=words, progress=self._extractor.progress
            )

    def _ledger(self) -> Ledger:
        with looking_at(self.path) as memory:
            Settings.read(memory)
            return history.consistently(memory, read_ledger)

    def _read(
        self, source: Place | Mapping[str, Any], family: str | None, ledger: Ledger
    ) -> Source:
        if isinstance(source, Mapping):
            groups = {word: list(each_photo(photos)) for word, photos in source.items()}
            if not any(groups.values()):
                raise UsageError("There are no photos to learn from. Give each word some.")
            name = " or ".join(sorted(groups))[:100] if family is None else family
            read = group_source(groups, as_word(name, "The family's name"))
        else:
            read = read_source(Path(source), family, {n: old.kind for n, old in ledger.items()})
        if family is None:
            headed = not isinstance(source, Mapping) and Path(source).is_file()
            read = with_known_family(read, ledger, headed=headed)
        for warning in read.warnings:
            self._extractor.progress.warn(warning)
        return read


def _count(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise UsageError(f"The top {top} is no photos. Ask for 1 or more.")
    return top
