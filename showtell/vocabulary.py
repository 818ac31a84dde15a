"""The verbs of the `showtell` command, for Python."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

import attrs

from core import Progress, UnreadableObject, UsageError, unknown_name
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell.words.answers import Answer
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import (
    Checked,
    Embedded,
    Found,
    History,
    KnownWord,
    Reviewed,
    Taught,
    TaughtPhoto,
    Written,
)
from showtell.words.storage.copying import copy_words
from showtell.words.storage.history import Steps
from showtell.words.storage.learners import open_words
from showtell.words.storage.listing import known_words, taught_photos
from showtell.words.storage.records import FOREIGN, Family, read_families, read_space
from showtell.words.storage.reloading import Reloader
from showtell.words.storage.words_file import WordsFile, no_words
from showtell.words.training.arguments import texts
from showtell.words.training.draft import Draft
from showtell.words.training.inspection.labels import as_states, normal_word
from showtell.words.training.labels import labelled_source, read_beside
from showtell.words.training.objects.boxes import check_kind
from showtell.words.training.options import TeachOptions, targets_of
from showtell.words.training.perceiver_selection import default_space
from showtell.words.training.quality import OutOfFold
from showtell.words.training.refit import out_of_fold, save
from showtell.words.training.teach import teach
from showtell.words.training.tell import tell
from showtell.words.training.words import define, forget, rename, unlabel
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import readable, stacked
from showtell_lib.features.photos import PhotoRef, Photos, each_frame, each_photo
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import Photo, ReadOptions, Source, as_word

Place = str | os.PathLike[str]


class Vocabulary:
    """The words in one file, which the first `teach` or `tell` creates.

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
        self.extractor = FeatureExtractor(
            perceiver, perceiver_settings or {}, device, self._progress
        )
        self._file = WordsFile(self.path)
        self._snapshots = [Reloader(self.path, partial(self._load, flag)) for flag in (False, True)]

    def snapshot(self, *, examples: bool = False) -> Snapshot:
        """The latest revision, which never changes. It is loaded again only if the file has."""
        return self._snapshots[examples].current()

    def tell(
        self,
        *words: str,
        family: str | None = None,
        of: str | None = None,
        library: Photos | None = None,
    ) -> Taught:
        """Add words with no photos: "rose", or "rose: its description". `of` is their noun.

        Here and in `teach` and `label`, `library` is unlabelled photos to learn from too.
        """
        return tell(self._file, texts(words), family, of, self._library(library), self.extractor)

    def teach(
        self,
        source: Place | Mapping[str, Photos] | None = None,
        *,
        family: str | None = None,
        none: Photos = (),
        normal: str | None = None,
        false_alarms: float | None = None,
        learner: str | None = None,
        learner_settings: Json | None = None,
        strictness: float | None = None,
        library: Photos | None = None,
        read: ReadOptions | None = None,
        recall: Mapping[str, float | None] | None = None,
        precision: Mapping[str, float | None] | None = None,
        threshold: Mapping[str, float | None] | None = None,
    ) -> Taught:
        """Add or improve words, from a sheet, a folder of folders, boxes, or `{word: photos}`.

        `none` holds photos that have none of the words. Without a source, the other arguments
        apply to `family`, or to every family. `read` overrides how a sheet or folder is read.
        The last three set words' thresholds, and None takes one away. `normal` is the word for the
        ordinary state, and `false_alarms` the share of its photos that may be rejected.
        """
        options = TeachOptions(
            learner=learner,
            settings=learner_settings or {},
            strictness=strictness,
            normal=None if normal is None else as_word(normal, "The normal word"),
            false_alarms=false_alarms,
            library=self._library(library),
            targets=targets_of(recall=recall, precision=precision, threshold=threshold),
            known=self.families(),
        )
        families, others = options.known, list(self._photos(none))
        if source is not None:
            labels = self._read(source, family, read, options.normal)
        elif not families:
            raise UsageError(f"{self.path} has no words yet, so name a sheet or folder to teach.")
        elif family is not None and (family := as_word(family, "The family")) not in families:
            raise unknown_name("family", family, families)
        elif (
            (options.targets or options.library)
            and not (others or learner or learner_settings or false_alarms)
            and strictness is None
        ):
            labels = Source({}, [])
        else:
            labels = Source({n: f.kind for n, f in families.items() if family in (None, n)}, [])
        foreign = [Photo(one.listed, dict.fromkeys(labels.kinds, FOREIGN)) for one in others]
        labels = attrs.evolve(labels, photos=[*labels.photos, *foreign])
        named = ", ".join([*labels.kinds] or [f"the threshold of {w}" for w in options.targets])
        named = os.fspath(source) if isinstance(source, str | os.PathLike) else named
        return teach(self._file, labels, options, self.extractor, f"teach {named or 'the library'}")

    def label(
        self,
        photo: Photos | Mapping[str, Photos],
        *words: str,
        box: Any = None,
        library: Photos | None = None,
        reviewed: bool = False,
    ) -> Taught:
        """Teach or correct a photo: `red`, `not sale`, `none`, or a new word as `colour=teal`.

        In one step, `photo` may be a list, or with no `words`, `{word: photos}`. A `box` is one
        object in the photo: x0, y0, x1 and y1, in pixels. With no `words`, it may be `{box: word}`.
        `reviewed` labels accept or correct guesses put up for review, and count in no figure.
        """
        known = self.families()
        source, said = labelled_source(photo, texts(words), box, known, self._progress)
        source = attrs.evolve(source, reviewed=reviewed)
        options = TeachOptions(
            must_learn=False,
            every_box=box is None,
            in_full=False,
            known=known,
            library=self._library(library),
        )
        return teach(self._file, source, options, self.extractor, f"label {said}")

    def unlabel(self, *photos: Place) -> int:
        """Remove taught photos, named by id, file or folder, and say how many there were."""
        named = names[0] if len(names := texts(photos)) == 1 else f"{len(names):,} photos"
        with self._editing(f"unlabel {named}") as draft:
            return unlabel(draft, names)

    def rename(self, old: str, new: str) -> str:
        """Rename a word or a family, and give the new name. Words of one family are merged."""
        with self._editing(f"rename {old} to {new}") as draft:
            return rename(draft, old, new)

    def define(self, sentence: str) -> KnownWord:
        """Add or replace a word that is defined on others. Its `reading` says how it was read."""
        with self._editing(f"define {sentence.strip()}") as draft:
            word = define(draft, sentence, self._progress)
        reading = str(draft.definitions[word].expression)
        return KnownWord(word=word, kind="defined", sentence=sentence.strip(), reading=reading)

    def forget(self, *words: str) -> list[str]:
        """Remove words or families. A word that others are defined on goes only with them."""
        with self._editing(f"forget {', '.join(names := texts(words))}") as draft:
            return forget(draft, names, self._progress)

    def undo(self) -> str:
        """Reverse the last change, and say what it was."""
        return self._file.travel("undo")

    def redo(self) -> str:
        """Make again the change that was last undone, and say what it was."""
        return self._file.travel("redo")

    def history(self) -> History:
        """What `undo` and `redo` would do, step by step."""
        with self._file.reading(missing_ok=True) as memory:
            steps = Steps.read(memory)
        return History(*([text for _, text in stack[::-1]] for stack in (steps.undo, steps.redo)))

    def copy(self, path: Place, *, to_share: bool = False) -> None:
        """Write a checked backup. One `to_share` has no history, removed photos or paths."""
        copy_words(self.path, Path(path), to_share=to_share, progress=self._progress)

    def tag(self, photos: Photos, *, every: float | None = None) -> Iterator[Answer]:
        """One answer for each photo, in order, as it is ready. An unreadable one has an `error`.

        A clip has one for a frame `every` so many seconds, here and in `detect` and `find`.
        """
        if (snapshot := self.snapshot()).decisions is None:
            self._progress.warn(
                f"{self.path} came from a benchmark run, so it has only raw scores. They are not "
                "probabilities, and every photo gets each family's best word."
            )
        return snapshot.answer(self._frames(photos, every), self.extractor)

    def detect(
        self, photos: Photos, *, threshold: float | None = None, every: float | None = None
    ) -> Iterator[Answer]:
        """As `tag`, for words of objects. A lower `threshold` finds more of them."""
        frames = self._frames(photos, every)
        return self.snapshot().detecting(threshold).answer(frames, self.extractor)

    def watch(self, source: Place | int, **options: Any) -> Iterator[Answer]:
        """Answers at each change, for ever. The options are `crop`, `hold`, `every` and `keep`."""
        from showtell.watching.changes import WatchOptions, watch

        return watch(str(source), self.snapshot, self.extractor.uncached(), WatchOptions(**options))

    def find(
        self, query: str, photos: Photos, *, top: int | None = None, every: float | None = None
    ) -> Found:
        """The photos that fit "red and not striped", or "at least three platelets", best first."""
        from showtell.words.inference import queries

        return queries.find(self.snapshot(), query, photos, top, self.extractor, every)

    def sort(
        self,
        photos: Photos,
        folder: Place,
        *,
        family: str | None = None,
        link: bool = False,
        unsure: bool = False,
    ) -> Written:
        """Copy or link each photo into its words' folders, `none` or, if `unsure`, `_unsure`."""
        from showtell.words.outputs import folders

        options, files = folders.SortOptions(family, link, unsure), self._files(photos)
        return folders.sort(self.snapshot(), files, Path(folder), options, self.extractor)

    def write_xmp(self, photos: Photos) -> Written:
        """Put each photo's words in its XMP sidecars, in place of those that it put before."""
        from showtell.words.outputs import xmp

        return xmp.write_keywords(self.snapshot(), self._files(photos), self.extractor)

    def review(
        self,
        photos: Photos,
        sheet: Place | None = None,
        *,
        top: int | None = None,
        random: int | None = None,
        seed: int | None = None,
    ) -> Reviewed:
        """The `top` 25 guesses to check, or a `random` sample. `sheet` is a CSV, TSV or XLSX."""
        from showtell.words.inference import review

        path, found = None if sheet is None else Path(sheet), self._photos(photos)
        return review.review(self.snapshot(), found, path, top, random, seed, self.extractor)

    def check(
        self,
        source: Place | Mapping[str, Photos],
        *,
        family: str | None = None,
        read: ReadOptions | None = None,
    ) -> Checked:
        """Precision, recall and more on labelled photos, which are not learned from."""
        from showtell.words.inference import evaluation

        snapshot, labels = self.snapshot(), self._read(source, family, read)
        families = snapshot.families
        labels = as_states(labels, normal_word(families), families, self._progress.warn)
        check_kind(labels, snapshot.space)
        return evaluation.check(snapshot, labels, self.extractor)

    def cross_validate(self, family: str) -> OutOfFold:
        """What a family says of its own taught photos, when each is left out."""
        snapshot = self.snapshot(examples=True)
        if family not in snapshot.head.families:
            raise unknown_name("family", family, snapshot.head.families)
        known, examples = snapshot.families[family], list(snapshot.examples.values())
        return out_of_fold(known, examples, snapshot.space, self.extractor, self._file)

    def photos(self, word: str | None = None) -> list[TaughtPhoto]:
        """The taught photos, or those of one word or family."""
        with self._file.reading() as memory:
            return taught_photos(memory, word)

    def write_labels(self, sheet: Place) -> None:
        """Write the taught photos' labels, as a sheet that `teach` reads."""
        from showtell.words.outputs import sheets

        with self._file.reading() as memory:
            sheets.write_labels(memory, Path(sheet), self._progress)

    def families(self) -> dict[str, Family]:
        """By name, whether learned or waiting for photos. A file that is not there has none."""
        with self._file.reading(missing_ok=True) as memory:
            return read_families(memory)

    def space(self) -> FeatureSpace:
        """The file's feature space or, if it has none yet, the one that `tell` would give it."""
        with self._file.reading(missing_ok=True) as memory:
            stored, raw = read_space(memory), bool(memory.words)
        return stored or (self.snapshot().space if raw else default_space(self.extractor))

    def words(self) -> list[KnownWord]:
        """The shown and told words, family by family, and then the defined ones."""
        with self._file.reading() as memory:
            known, families = known_words(memory), read_families(memory).values()
        if waiting := [word for one in families for word in one.named if word not in one.words]:
            self._progress.note(f"Waiting for more photos: {', '.join(waiting)}.")
        return known

    def embed(self, photos: Photos) -> Embedded:
        """The photos' features in the words' space. For objects, the mean of a photo's regions'."""
        space, skipped = self.snapshot().space, list[str]()
        outcomes = self.extractor.extract(list(self._photos(photos)), space)
        pooled = [one if isinstance(one, UnreadableObject) else one.as_whole() for one in outcomes]
        read = readable(pooled, skipped, self._progress)
        return Embedded([one.photo.given for one in read], stacked(read, space.dim), skipped)

    def export(
        self,
        path: Place,
        *,
        input: Literal["features", "images"] = "features",
        words: list[str] | None = None,
        precision: Literal["float32", "int8"] | None = None,
    ) -> None:
        """Write an ONNX model that gives the guesses of `tag`. It holds no labels."""
        from showtell.words.outputs.onnx.export import export_words

        with open_words(self.path) as memory:
            export_words(
                memory,
                Path(path),
                input=input,
                words=words,
                precision=precision,
                progress=self._progress,
            )

    @contextmanager
    def _editing(self, description: str) -> Iterator[Draft]:
        with self._file.editing(description) as memory:
            if (space := read_space(memory)) is None:
                raise no_words(self.path)
            yield (draft := Draft(memory))
            save(draft, space, self.extractor)
        for warning in draft.warnings():
            self._progress.warn(warning)

    def _load(self, examples: bool) -> Snapshot:
        with open_words(self.path) as memory:
            return Snapshot.of(memory, examples=examples).learned()

    def _photos(self, photos: Photos) -> Iterator[PhotoRef]:
        return each_photo(photos, self._progress.warn)

    def _frames(self, photos: Photos, every: float | None) -> Iterator[PhotoRef]:
        return each_frame(photos, self._progress.warn, every)

    def _library(self, photos: Photos | None) -> list[PhotoRef] | None:
        return None if photos is None else list(self._photos(photos))

    def _files(self, photos: Photos) -> Iterator[PhotoRef]:
        for photo in self._photos(photos):
            if not isinstance(photo.content, Path):
                what = "a clip, for which there is `find`" if photo.times else photo
                raise UsageError(f"This needs photos that are files, and got {what}.")
            yield photo

    def _read(
        self,
        source: Place | Mapping[str, Photos],
        family: str | None,
        options: ReadOptions | None,
        normal: str | None = None,
    ) -> Source:
        given = source if isinstance(source, Mapping) else Path(source)
        return read_beside(given, family, self.families(), options, self._progress, normal)
