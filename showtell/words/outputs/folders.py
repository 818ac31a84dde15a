"""Copying or linking photos into a folder for each word."""

import hashlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import attrs

from core import Progress, ShowtellError
from core.files import check_writable, file_digest, replacing, writing
from showtell.words.answers import Answer
from showtell.words.inference import review
from showtell.words.inference.predictions import UNFAMILIAR_SURENESS
from showtell.words.inference.snapshot import Snapshot
from showtell.words.outputs.sorted_copies import Copies, Copy, recorded
from showtell.words.outputs.xmp import disposable_sidecars, identity
from showtell.words.results import Written
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import tidy
from showtell_lib.sources.folders import UNSURE
from showtell_lib.sources.photo_files.walking import library_around
from showtell_lib.sources.sorted_folders import Meaning, add_to_legend, read_legend

NO_WORD = "none"
"""`teach` reads a folder of this name as photos with none of the words."""
LONGEST_NAME = 200
"""In bytes."""

_UNSAFE = re.compile(r'[%/\\:*?"<>|]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).')


class SortOptions(NamedTuple):
    family: str | None
    link: bool
    unsure: bool


def folder_name(word: str) -> str:
    """A name of its own that any system takes. What is unsafe is written as in an address."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", word)
    if len(name.encode()) <= LONGEST_NAME:
        return name
    start = name.encode()[: LONGEST_NAME - 10].decode(errors="ignore")
    return f"{start}%-{hashlib.sha256(word.encode()).hexdigest()[:8]}"


def folder_names(keywords: Mapping[str, Sequence[str]], *, one_family: bool) -> dict[str, str]:
    """What each word's folder is called. Two families' words of one spelling are told apart."""
    return {
        word: levels[-1] if one_family or word == levels[-1] else "{1} ({0})".format(*levels)
        for word, levels in keywords.items()
    }


def sort(
    snapshot: Snapshot,
    photos: Iterable[PhotoRef],
    root: Path,
    options: SortOptions,
    extractor: FeatureExtractor,
) -> Written:
    progress, written = extractor.progress, Written()
    names = folder_names(snapshot.keywords(options.family), one_family=bool(options.family))
    # A word cannot have the folder that `teach` leaves out, so it is spelled another way.
    folders = {w: folder_name(n) if n != UNSURE else f"%5F{n[1:]}" for w, n in names.items()}
    families = _families(snapshot, options.family) if options.unsure else []
    if library := library_around(root):
        raise ShowtellError(f"{library} is another program's library. Sort into another folder.")
    check_writable(root / NO_WORD / "photo")
    if not (listed := list(photos)):  # They are listed first, so that no new copy is among them.
        return written
    with recorded(root, progress) as copies:
        file = identity(snapshot.memory.path)
        sorter = _Sorter(root, options.link, copies, written, file, folders, snapshot.keywords())
        meanings, asked = _meanings(snapshot, folders), defaultdict(list)
        _check_unshared(snapshot, root, meanings, copies)
        add_to_legend(root, meanings, {})  # So that an interrupted sort has one too.
        for answer in snapshot.answer(sorter.unsorted(listed, progress), extractor):
            if answer.error:
                written.skip(answer, answer.error, progress)
                continue
            places = {folders[word]: word for word in answer.words if word in folders}
            if _is_doubtful(answer, families):
                places = {UNSURE: ""}
            try:
                photo = _Photo.of(answer.photo)
            except OSError as error:
                written.skip(answer, (error.strerror or str(error)).lower(), progress)
            else:
                sorter.put(photo, places or {NO_WORD: ""})
                for name in () if UNSURE in places else _answered(snapshot, answer):
                    asked[name].append(photo.digest)
        sorted_by = {one.family for one in meanings.values()}
        add_to_legend(root, meanings, {name: asked[name] for name in sorted_by})
    return written


def _meanings(snapshot: Snapshot, folders: Mapping[str, str]) -> dict[str, Meaning]:
    """By folder. A photo may contain objects of several words of a family."""
    homes = {word: family for family in snapshot.families.values() for word in family.named}

    def meaning(word: str) -> Meaning:
        if (family := homes.get(word)) is None:
            return Meaning(word)
        if family.kind == "choice" and not family.objects:
            return Meaning(family.plain(word), family.name, "choice")
        return Meaning(word, word, "yes/no")

    return {folder: meaning(word) for word, folder in folders.items()}


def _check_unshared(
    snapshot: Snapshot, root: Path, meanings: Mapping[str, Meaning], copies: Copies
) -> None:
    """A folder holds one family's word. It may pass to a family that was only renamed."""
    earlier = legend.folders if (legend := read_legend(root)) else {}
    current = set(_meanings(snapshot, {word: word for word in snapshot.keywords()}).values())
    file = identity(snapshot.memory.path)
    foreign = {copy.folder for copy in copies if copy.words_file != file}
    for folder, meaning in meanings.items():
        was = earlier.get(tidy(folder), meaning)
        taken = was.family != meaning.family and (was in current or folder in foreign)
        if taken and (root / folder).exists():
            raise ShowtellError(
                f"{root / folder} holds photos that were sorted by {was.family or was.word}, and "
                f"{meaning.family or meaning.word} needs a folder of that name too. Sort into "
                "another folder."
            )


def _answered(snapshot: Snapshot, answer: Answer) -> Iterator[str]:
    """The families, as the legend has them, that were guessed or labelled for a photo."""
    for name, family in snapshot.families.items():
        if name in snapshot.head.families or name in answer.labelled:
            yield from family.named if family.objects else [name]


def _families(snapshot: Snapshot, only: str | None) -> list[str]:
    """Those whose sureness counts. Raw scores have none, and are refused."""
    return [name for name in snapshot.labels.head.families if only is None or name == tidy(only)]


def _is_doubtful(answer: Answer, families: Sequence[str]) -> bool:
    guessed = [name for name in families if name not in answer.labelled]
    chances = [answer.sureness[name] for name in guessed if name in answer.sureness]
    if families and guessed == families and not chances and answer.size is None:
        chances = [UNFAMILIAR_SURENESS]
    return min(chances, default=1) < review.UNSURE


class _Photo(NamedTuple):
    path: Path
    real: Path
    digest: str

    @classmethod
    def of(cls, path: Path) -> "_Photo":
        return cls(path, path.resolve(), file_digest(path))

    @property
    def identities(self) -> tuple[str, str]:
        """In the record: of its copies, and of its links."""
        return f"{self.digest} {self.path.name}", str(self.real)


@attrs.define
class _Series:
    """The files called a.jpg, a-2.jpg and so on in one folder, as far as they have been read."""

    number: int = 0
    digests: set[str | None] = attrs.field(factory=set)


@attrs.define
class _Sorter:
    root: Path
    link: bool
    copies: Copies
    written: Written
    words_file: str
    folders: Mapping[str, str]
    """By word, of those that are sorted by."""
    all_words: Collection[str]
    _series: dict[Path, _Series] = attrs.field(factory=dict)

    def unsorted(self, photos: Sequence[PhotoRef], progress: Progress) -> list[PhotoRef]:
        """Those that are no copies of ours, and are in none of the folders."""
        root = self.root.resolve()
        own = {root / name for name in (*self.folders.values(), NO_WORD, UNSURE)}
        made = {root / copy.folder / copy.name for copy in self.copies}

        def is_sorted(file: Path) -> bool:
            folder = file.parent.resolve()
            return folder in own or not made.isdisjoint([folder / file.name, _real(file)])

        rest = [one for one in photos if not (one.file and is_sorted(one.file))]
        if left := len(photos) - len(rest):
            progress.note(
                f"Passed over {left:,} of the photos, as they are in words' folders already."
            )
        return rest

    def put(self, photo: _Photo, places: Mapping[str, str]) -> None:
        """Into these folders, each with its word, and out of those where it no longer belongs."""
        self.written.photos += 1
        earlier = self.copies.of(*photo.identities)
        for folder, word in places.items():
            if not self._is_inside(folder):
                raise ShowtellError(
                    f"{self.root / folder} is a link that leads out of {self.root}. Remove it, or "
                    "name another folder to sort into."
                )
            if not any(one.folder == folder and self._is_intact(one, photo) for one in earlier):
                self._place(photo, folder, word)
        for copy in self.copies.of(*photo.identities):
            if copy.folder not in places and self._is_superseded(copy):
                self._remove(copy, photo)

    def _is_superseded(self, copy: Copy) -> bool:
        """A sort by another family, or with another words file, keeps its copies."""
        gone = "" != copy.words_file == self.words_file and copy.word not in self.all_words
        return gone or not copy.word or copy.word in self.folders

    def _is_inside(self, folder: str) -> bool:
        return _real(self.root / folder).is_relative_to(self.root.resolve())

    def _is_intact(self, copy: Copy, photo: _Photo) -> bool:
        path = self.root / copy.folder / copy.name
        if copy.photo == str(photo.real):
            return path.is_symlink() and _real(path) == photo.real
        return not path.is_symlink() and _digest(path) == photo.digest

    def _place(self, photo: _Photo, folder: str, word: str) -> None:
        first = self.root / folder / photo.path.name
        series = self._series.setdefault(first, _Series())
        while photo.digest not in series.digests:
            series.number += 1
            target = first.with_stem(first.stem + f"-{series.number}" * (series.number > 1))
            if os.path.lexists(target):
                series.digests.add(_digest(target))
                continue
            original = photo.identities[self.link]
            self.copies.add(Copy(folder, target.name, original, word, self.words_file))
            _write(photo, target, self.link)
            series.digests.add(photo.digest)
            self.written.files.append(target)

    def _remove(self, copy: Copy, photo: _Photo) -> None:
        """Unless it was edited, in itself or in a sidecar."""
        path = self.root / copy.folder / copy.name
        sidecars = disposable_sidecars(path) if self._is_intact(copy, photo) else None
        if sidecars is not None and self._is_inside(copy.folder):
            with writing(path):
                for sidecar in sidecars:
                    sidecar.unlink(missing_ok=True)  # Two spellings may be one file.
                path.unlink()
            self.written.removed.append(path)
            with suppress(OSError):
                path.parent.rmdir()
        if not os.path.lexists(path):
            self.copies.discard(copy)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `resolve`, it bears a loop of links.


def _digest(path: Path) -> str | None:
    try:
        return file_digest(path) if path.is_file() else None
    except OSError:
        return None


def _write(photo: _Photo, target: Path, link: bool) -> None:
    if link:
        with writing(target):
            target.parent.mkdir(exist_ok=True)
            target.symlink_to(photo.real)
    else:
        with replacing(target) as scratch:
            shutil.copy2(photo.path, scratch)
