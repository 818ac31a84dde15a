"""A words file with a library, and what the two hold now."""

from collections.abc import Sequence
from pathlib import Path

from core import UsageError
from showtell.studio import models
from showtell.studio.answers import Answers
from showtell.studio.exploring import Explorer
from showtell.studio.folders import Folders
from showtell.studio.history import History
from showtell.studio.library import Contents
from showtell.studio.loader import Loader, Notes
from showtell.studio.sample import Sample
from showtell.vocabulary import Vocabulary
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.reloading import Reloader
from showtell.words.storage.words_file import WordsFile, taught_space
from showtell.words.training.draft import Draft
from showtell.words.training.quality import OutOfFold
from showtell.words.training.words import define
from showtell_lib.definitions import Expression
from showtell_lib.features.photos import PhotoRef


class NotFound(UsageError):
    """An id that the studio never gave."""


class Workspace:
    def __init__(self, vocabulary: Vocabulary, paths: Sequence[Path], notes: Notes) -> None:
        """`notes` is the vocabulary's own `progress`."""
        self.vocabulary, self.notes = vocabulary, notes
        self.folders = Folders(vocabulary.path, paths)
        self.history = History()
        self.skipped = frozenset[int]()
        """The photos that the user cannot judge, which Review does not offer again."""
        self.samples: dict[str, Sample] = {}
        """The last that was drawn for each family."""
        self._answers: Answers | None = None
        self.file = Reloader(vocabulary.path, self._read)
        stored = self.file.current().snapshot.stored_space
        self.loader = Loader(vocabulary, stored, self.folders, notes)
        self.answers()
        self.explorer = Explorer(self.loader)

    def _read(self) -> Answers:
        with WordsFile(self.vocabulary.path).reading(missing_ok=True) as memory:
            taught_space(memory)
            answers = Answers(Snapshot.of(memory, examples=True), self.file.loads)
        if self._answers:
            self._answers.outdated = True
        self._answers = answers
        return answers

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

    @property
    def may_switch(self) -> bool:
        """Whether neither the file nor the command has settled the perceiver."""
        return not (self.now()[0].stored_space or self.vocabulary.extractor.name)

    def clip(self, number: int) -> Path:
        if number >= len(clips := self.loader.clips) or not self.folders.holds(clips[number]):
            raise NotFound(f"There is no clip {number} in this studio.")
        return clips[number]

    def sample(self, family: str) -> Sample | None:
        sample = self.samples.get(family)
        return sample if sample and sample.holds(self.now()[0]) else None

    def definition(self, sentence: str) -> tuple[str, Expression, Expression | None]:
        """The word that saving `sentence` would define, its meaning, and the one that it has."""
        learned(self.now()[0])
        with WordsFile(self.vocabulary.path).reading() as memory, self.notes.kept():
            old = dict((draft := Draft(memory)).definitions)
            word = define(draft, sentence, self.notes)
            draft.check()
        meaning = draft.definitions[word].expression
        return word, meaning, old[word].expression if word in old else None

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
