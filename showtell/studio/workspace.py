"""A words file with a library: what it holds now, and the changes that the page makes to it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from core import UnreadableObject, UsageError
from showtell.studio import models
from showtell.studio.answers import Answers
from showtell.studio.folders import Folders
from showtell.studio.library import Contents
from showtell.studio.loader import Loader, Notes
from showtell.vocabulary import Vocabulary
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.records import LIBRARY
from showtell.words.storage.reloading import Reloader
from showtell.words.storage.words_file import WordsFile, taught_space
from showtell.words.training.quality import OutOfFold
from showtell.words.training.spelling import slips
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import tidy

GROWTH = 1.25


class NotFound(UsageError):
    """An id that the studio never gave."""


class Workspace:
    def __init__(self, vocabulary: Vocabulary, paths: Sequence[Path], notes: Notes) -> None:
        """`notes` is the vocabulary's own `progress`."""
        self.vocabulary, self.notes = vocabulary, notes
        self.folders = Folders(vocabulary.path, paths)
        self._writing = threading.Lock()
        self._shown = 0
        """How many photos the words were last given as their library."""
        self.file = Reloader(vocabulary.path, self._read)
        stored = self.file.current().snapshot.stored_space
        self.loader = Loader(vocabulary, stored, self.folders, notes)

    def _read(self) -> Answers:
        with WordsFile(self.vocabulary.path).reading(missing_ok=True) as memory:
            taught_space(memory)
            return Answers(Snapshot.of(memory, examples=True), self.file.loads)

    def now(self, *ids: int) -> tuple[Snapshot, Contents]:
        """The latest revision, whoever made it, and the library, which must have `ids`."""
        answers, contents = self.answers(*ids)
        return answers.snapshot, contents

    def answers(self, *ids: int) -> tuple[Answers, Contents]:
        """As `now`, with the answers that are kept for that revision."""
        if space := (answers := self.file.last_good()).snapshot.stored_space:
            self.loader.follow(space)
        contents = self.loader.library.contents()
        if ids and max(ids) >= len(contents):
            raise NotFound(f"There is no photo {max(ids)} in this studio.")
        return answers, contents

    def change(self, action: Callable[[Vocabulary], object]) -> list[str]:
        """Make one change, and give what was said of it."""
        with self._writing, self.notes.kept() as notes:
            action(self.vocabulary)
        return notes

    def tell(self, asked: models.Tell) -> list[str]:
        """A new family's name is also what its words are kinds of."""
        noun = None if tidy(asked.family or "") in self.now()[0].families else asked.family
        with self.loader.text_side:
            told = partial(Vocabulary.tell, family=asked.family, of=noun)
            return self.change(lambda words: told(words, *asked.words, library=self._library()))

    def _library(self) -> list[Path] | None:
        """The perceived photos, for a change to learn from, once they are a good many more.

        Opening the studio changes no file, so they go with the first change that can use them.
        """
        with WordsFile(self.vocabulary.path).reading(missing_ok=True) as memory:
            self._shown *= bool(memory.names(LIBRARY))  # The change that gave them may be undone.
        contents = self.loader.library.contents()
        ready = [path for path, ready in zip(contents.paths, contents.ready, strict=False) if ready]
        if contents.has_regions or not self.loader.reads_text or len(ready) <= GROWTH * self._shown:
            return None
        self._shown = len(ready)
        return ready

    def label(self, asked: models.Labels) -> list[str]:
        ids = [row for label in asked.labels for row in label.photos]
        notes: list[str] = []

        def action(vocabulary: Vocabulary) -> None:
            self.now(*ids)
            self.loader.perceive(ids)
            snapshot, contents = self.now()
            groups = defaultdict(list)
            for one in asked.labels:
                for row in one.photos:
                    if not (
                        asked.keep and one.family in snapshot.labels.of_photo(contents.keys[row])
                    ):
                        groups[_said(snapshot, one.family, one.word)].append(contents.paths[row])
            if groups:
                library = self._library() if snapshot.words else None
                taught = vocabulary.label(groups, reviewed=asked.reviewed, library=library)
                notes.extend(taught.skipped)
                notes.extend(slips(snapshot.families, vocabulary.families()))

        self.change(action)  # Its warnings of too few photos would come with every click.
        return notes

    def label_boxes(self, asked: models.BoxLabels) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            snapshot, contents = self.now(asked.photo)
            if not contents.has_regions:
                raise UsageError("These words are of whole photos, so a label has no box.")
            boxes = defaultdict(list)
            for one in asked.labels:
                boxes[one.box].append(_said(snapshot, one.family, one.word))
            if boxes:
                vocabulary.label(contents.paths[asked.photo], box=boxes)
            else:
                vocabulary.label(contents.paths[asked.photo], "none")

        return self.change(action)

    def unlabel_box(self, asked: models.Place) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            snapshot, contents = self.now(asked.photo)
            taught = snapshot.taught.get(contents.keys[asked.photo] or "", ())
            if not (ids := [one.id for one in taught if one.box == asked.box]):
                raise UsageError("That box has no label.")
            vocabulary.unlabel(*ids)

        self.change(action)
        return []

    def unlabel(self, ids: Sequence[int]) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            snapshot, contents = self.now(*ids)
            if not (keys := {contents.keys[row] or "" for row in ids} & snapshot.taught.keys()):
                raise UsageError("None of those photos has a label.")
            vocabulary.unlabel(*sorted(keys))

        self.change(action)
        return []

    def add(self, uploads: Sequence[PhotoRef]) -> models.Added:
        kept, skipped = [], []
        for photo in uploads:
            try:
                photo.open()
                kept.append(self.folders.keep(photo))
            except UnreadableObject as error:
                skipped.append(f"Skipped {photo}: {error.reason}.")
        self.loader.perceive(ids := self.loader.library.extend(kept))
        return models.Added(ids=ids, skipped=skipped)

    def score(self, upload: PhotoRef) -> models.Scores:
        """Of a picture that is kept nowhere, not even in the feature cache."""
        if not (snapshot := self.now()[0]).words:
            return models.Scores(words=[], scores={}, unfamiliar=False)
        (answer,) = snapshot.answer([upload], self.vocabulary.extractor.uncached())
        if answer.error:
            raise UsageError(f"Cannot read the picture: {answer.error}.")
        return models.Scores.model_validate(answer, from_attributes=True)

    def validation(self, answers: Answers, family: str) -> OutOfFold:
        if family not in answers.validations:
            answers.validations[family] = self.vocabulary.cross_validate(family)
        return answers.validations[family]


def learned(snapshot: Snapshot) -> Snapshot:
    if not snapshot.words:
        raise UsageError("No word is learned yet. Name some, or label a few photos of each.")
    return snapshot


def _said(snapshot: Snapshot, family: str | None, word: str | None) -> str:
    """A label as `showtell label` takes it."""
    if family is None:
        return "none"
    if (known := snapshot.families.get(family)) and known.kind != "choice":
        return f"{family}={'yes' if word else 'no'}"
    return f"{family}={word or 'none'}"
