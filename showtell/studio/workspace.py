"""A words file with a library: what it holds now, and the changes that the page makes to it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from core import ShowtellError, UnreadableObject, UsageError, read_image
from showtell.server.taggers import file_version
from showtell.server.uploads import Upload
from showtell.studio import models
from showtell.studio.folders import Folders
from showtell.studio.library import Contents
from showtell.studio.loader import Loader, Notes
from showtell.studio.revision import Revision
from showtell.vocabulary import Vocabulary
from showtell.words.inference.detection import of_whole_photos
from showtell.words.training.quality import OutOfFold
from showtell_lib.sources import tidy


class NotFound(UsageError):
    """An id that the studio never gave."""


class Workspace:
    def __init__(self, vocabulary: Vocabulary, paths: Sequence[Path], notes: Notes) -> None:
        """`notes` is the vocabulary's own `progress`."""
        self.vocabulary, self.notes = vocabulary, notes
        self.folders = Folders(vocabulary.path, paths)
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._on_disk = file_version(vocabulary.path)
        self._revision = Revision.read(vocabulary.path, 0)
        self.problem: str | None = None
        """Why the file cannot be read now. Its last revision is shown meanwhile."""
        self.loader = Loader(vocabulary, self._revision.space, self.folders, notes)

    def now(self, *ids: int) -> tuple[Revision, Contents]:
        """The latest revision, whoever made it, and the library, which must have `ids`."""
        with self._reading:
            if (on_disk := file_version(self.vocabulary.path)) != self._on_disk:
                try:
                    self._revision = Revision.read(self.vocabulary.path, self._revision.version + 1)
                    self._on_disk, self.problem = on_disk, None
                except ShowtellError as error:
                    self.problem = str(error)
            if (revision := self._revision).space:
                self.loader.follow(revision.space)
        contents = self.loader.library.contents()
        if ids and max(ids) >= len(contents):
            raise NotFound(f"There is no photo {max(ids)} in this studio.")
        return revision, contents

    def change(self, action: Callable[[Vocabulary], object]) -> list[str]:
        """Make one change, and give what was said of it."""
        with self._writing, self.notes.kept() as notes:
            action(self.vocabulary)
            self._on_disk = ()  # A file's times may be too coarse to show a quick change.
        return notes

    def tell(self, asked: models.Tell) -> list[str]:
        """A new family's name is also what its words are kinds of."""
        noun = None if tidy(asked.family or "") in self.now()[0].families else asked.family
        with self.loader.text_side:
            return self.change(lambda words: words.tell(*asked.words, family=asked.family, of=noun))

    def label(self, asked: models.Labels) -> list[str]:
        ids = [row for label in asked.labels for row in label.photos]
        skipped: list[str] = []

        def action(vocabulary: Vocabulary) -> None:
            self.now(*ids)
            self.loader.perceive(ids)
            revision, contents = self.now()
            groups = defaultdict(list)
            for one in asked.labels:
                for row in one.photos:
                    if not (asked.keep and one.family in revision.labels(contents.keys[row])):
                        groups[_said(revision, one.family, one.word)].append(contents.paths[row])
            if groups:
                skipped.extend(vocabulary.label(groups).skipped)

        self.change(action)  # Its warnings of too few photos would come with every click.
        return skipped

    def label_boxes(self, asked: models.BoxLabels) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            revision, contents = self.now(asked.photo)
            if not contents.objects:
                raise UsageError("These words are of whole photos, so a label has no box.")
            boxes = defaultdict(list)
            for one in asked.labels:
                boxes[one.box].append(_said(revision, one.family, one.word))
            if boxes:
                vocabulary.label(contents.paths[asked.photo], box=boxes)
            else:
                vocabulary.label(contents.paths[asked.photo], "none")

        return self.change(action)

    def unlabel_box(self, asked: models.Place) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            revision, contents = self.now(asked.photo)
            taught = revision.by_photo.get(contents.keys[asked.photo] or "", ())
            if not (ids := [one.id for one in taught if one.box == asked.box]):
                raise UsageError("That box has no label.")
            vocabulary.unlabel(*ids)

        self.change(action)
        return []

    def unlabel(self, ids: Sequence[int]) -> list[str]:
        def action(vocabulary: Vocabulary) -> None:
            revision, contents = self.now(*ids)
            if not (keys := {contents.keys[row] or "" for row in ids} & revision.by_photo.keys()):
                raise UsageError("None of those photos has a label.")
            vocabulary.unlabel(*sorted(keys))

        self.change(action)
        return []

    def add(self, uploads: Sequence[Upload]) -> models.Added:
        kept, skipped = [], []
        for name, path in uploads:
            try:
                read_image(path)
                kept.append(self.folders.keep(name, path))
            except UnreadableObject as error:
                skipped.append(f"Skipped {name}: {error.reason}.")
        self.loader.perceive(ids := self.loader.library.extend(kept))
        return models.Added(ids=ids, skipped=skipped)

    def score(self, upload: Upload) -> models.Scores:
        """Of a picture that is kept nowhere, not even in the feature cache."""
        if (snapshot := self.now()[0].snapshot) is None:
            return models.Scores(words=[], scores={}, unfamiliar=False)
        of_whole_photos(snapshot, "tag")
        try:
            features = self.vocabulary.extractor.perceiver(snapshot.space).perceive([upload.path])
        except UnreadableObject as error:
            raise UsageError(f"Cannot read the picture: {error.reason}.") from error
        return models.Scores.model_validate(next(snapshot.tag(features)), from_attributes=True)

    def validation(self, revision: Revision, family: str) -> OutOfFold:
        if family not in revision.validations:
            revision.validations[family] = self.vocabulary.cross_validate(family)
        return revision.validations[family]


def _said(revision: Revision, family: str | None, word: str | None) -> str:
    """A label as `showtell label` takes it."""
    if family is None:
        return "none"
    if (known := revision.families.get(family)) and known.kind != "choice":
        return f"{family}={'yes' if word else 'no'}"
    return f"{family}={word or 'none'}"
