"""Words as keywords, in the XMP sidecar files that photo managers read.

digiKam, darktable and Immich each read only the first list of keywords that they find. So words go
into every list that is there, and a list that is begun here starts with the photo's own keywords.
A sidecar notes which keywords are showtell's, and only those are ever taken out.
"""

import hashlib
import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import attrs

from core import Progress, ShowtellError
from core.files import replacing
from core.images import IMAGE_SUFFIXES
from showtell.words.answers import Answer
from showtell.words.inference.snapshot import Snapshot
from showtell.words.outputs.embedded_metadata import SUBJECT, embedded_metadata
from showtell.words.outputs.xmp_packet import Packet, Property
from showtell.words.results import Written
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources.photo_files.walking import RAW_SUFFIXES, library_around

Levels: TypeAlias = tuple[str, ...]
"""A keyword: its family, if it has one, and itself."""

LIGHTROOM = Property("http://ns.adobe.com/lightroom/1.0/", "lr:hierarchicalSubject", "Bag")
DIGIKAM = Property("http://www.digikam.org/ns/1.0/", "digiKam:TagsList", "Seq")
HIERARCHIES = {
    DIGIKAM: "/",
    Property("http://ns.microsoft.com/photo/1.0/", "MicrosoftPhoto:LastKeywordXMP", "Bag"): "/",
    LIGHTROOM: "|",
    Property("http://ns.iview-multimedia.com/mediapro/1.0/", "mediapro:CatalogSets", "Bag"): "|",
}
"""In digiKam's order, each with what parts its levels."""
PATHS, SUBJECTS = (
    Property("urn:showtell:xmp:1.0/", f"showtell:{name}") for name in ("Paths", "Subjects")
)
"""What showtell added to the hierarchies, and to dc:subject. JSON: [[words file, level...]...]."""
_ENDS = (".xmp", ".XMP")
_LIST = r"<{0} [^>]*><rdf:(?:Bag|Seq)>((?:<rdf:li>[^<]*</rdf:li>)+)</rdf:(?:Bag|Seq)></{0}>"
_FROM_RELEASE_2 = re.compile(
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF [^>]*><rdf:Description rdf:about="">'
    + "".join(_LIST.format(one.name) for one in (SUBJECT, LIGHTROOM, DIGIKAM))
    + "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def identity(words_file: Path | None) -> str:
    """Tells files of one name apart, and gives no path away. Words that have no file have none."""
    return hashlib.sha256(bytes(words_file.resolve())).hexdigest()[:16] if words_file else ""


def write_keywords(
    snapshot: Snapshot, photos: Iterable[PhotoRef], extractor: FeatureExtractor
) -> Written:
    sidecars = Sidecars(snapshot.keywords(), identity(snapshot.memory.path), extractor.progress)
    for answer in snapshot.answer(photos, extractor):
        sidecars.add(answer)
    return sidecars.written


@attrs.define
class Sidecars:
    keywords: Mapping[str, Sequence[str]]
    """Each word's levels."""
    words_file: str
    """Its `identity`. Another file's keywords stay, unless this one has those words too."""
    progress: Progress
    written: Written = attrs.field(factory=Written, init=False)
    _stems: dict[Path, tuple[Counter[str], set[str]]] = attrs.field(factory=dict, init=False)

    def add(self, answer: Answer) -> None:
        """Put a photo's words in its sidecars. One that cannot be read or written is skipped."""
        if answer.error:
            return self.written.skip(answer, answer.error, self.progress)
        if library := library_around(answer.photo.parent):
            reason = f"nothing is written inside {library.name}, another program's library"
            return self.written.skip(answer, reason, self.progress)
        self.written.photos += 1
        wanted = [tuple(self.keywords[word]) for word in answer.words]
        embedded = cache(lambda: bytes(embedded_metadata(answer.photo)))
        paths = self._of(answer.photo)
        others = [levels for path in paths for levels in self._others_of_release_2(path)]
        jobs = [(path, wanted, others) for path in paths]
        jobs += [(path, [], []) for path in self._outgrown(answer.photo)]
        for path, new, kept in jobs:
            try:
                self.written.files += [path] * self._write(path, new, kept, embedded)
            except ShowtellError as error:
                self.written.skip(answer, str(error).removesuffix("."), self.progress)
        return None

    @cached_property
    def _known(self) -> dict[Property, set[Levels]]:
        paths = set(map(tuple, self.keywords.values()))
        return {PATHS: paths, SUBJECTS: {levels[-1:] for levels in paths}}

    def _of(self, photo: Path) -> list[Path]:
        """Those that it has, or else both kinds: programs look for a.jpg.xmp, or for a.xmp.

        Beside a.png, a.xmp could not be a.jpg's. Beside a.cr2, a new one would be taken for that's.
        """
        if (folder := photo.parent) not in self._stems:
            files = [(one.stem.lower(), one.suffix.lower()) for one in folder.iterdir()]
            images = Counter(stem for stem, suffix in files if suffix in IMAGE_SUFFIXES)
            self._stems[folder] = images, {stem for stem, end in files if end in RAW_SUFFIXES}
        images, raw = self._stems[folder]
        starts = [photo.name] if images[photo.stem.lower()] > 1 else [photo.name, photo.stem]
        spellings = ([folder / f"{start}{end}" for end in _ENDS] for start in starts)
        paths = [next(filter(Path.exists, both), both[0]) for both in spellings]
        there = list(filter(Path.exists, paths))
        if not all(map(_is_all_ours, there)):  # A new one would be read in its place.
            return there
        return list(dict.fromkeys([paths[0], *there])) if photo.stem.lower() in raw else paths

    def _outgrown(self, photo: Path) -> list[Path]:
        """An a.xmp with our keywords, which would be read for both a.png and a later a.jpg."""
        images, _ = self._stems[photo.parent]
        if images[photo.stem.lower()] < 2:
            return []
        own = [one.resolve() for one in self._of(photo)]
        shared = filter(Path.is_file, map(photo.with_suffix, _ENDS))
        return [one for one in shared if one.resolve() not in own and _has_record(one)]

    def _others_of_release_2(self, path: Path) -> list[Levels]:
        """Its keywords that are none of these words. They go on into the sidecars made afresh."""
        known = {_joined(levels, "|") for levels in self._known[PATHS]}
        with suppress(OSError, ValueError):
            texts = Packet(path.read_bytes()).values(LIGHTROOM) if _is_all_ours(path) else []
            return [tuple(text.split("|")) for text in texts if text not in known]
        return []

    def _write(
        self,
        path: Path,
        wanted: Sequence[Levels],
        others: Sequence[Levels],
        embedded: Callable[[], bytes],
    ) -> bool:
        if not (wanted or path.exists()):
            return False
        try:
            afresh = not path.exists() or _is_all_ours(path)
            packet = Packet(embedded() if afresh else path.read_bytes())
            before = b"" if afresh else bytes(packet)
        except (OSError, ValueError, RecursionError) as error:
            raise ShowtellError(f"{path} cannot be read as XMP, and was left as it is.") from error
        others = others if afresh else []
        if (wanted or others) and not packet.values(PATHS):
            _show_own_keywords(packet, Packet(embedded()), None if afresh else self._known[PATHS])
        elif wanted:
            _show_later_keywords(packet)
        if others:  # As no file's, so that any file with those words may replace them.
            Sidecars({}, "", self.progress)._replace(packet, others)
        self._replace(packet, wanted)
        if (content := bytes(packet)) == before:
            return False
        with replacing(path.resolve()) as scratch:
            scratch.write_bytes(content)
            if path.exists():
                shutil.copymode(path, scratch)
        return True

    def _replace(self, packet: Packet, wanted: Sequence[Levels]) -> None:
        lists = {one: m for one, m in HIERARCHIES.items() if one == LIGHTROOM or packet.values(one)}
        leaves = [levels[-1:] for levels in wanted]
        for record, marks, new in ((PATHS, lists, wanted), (SUBJECTS, {SUBJECT: ""}, leaves)):
            added = _read_record(packet, record)
            had = {(one, text.casefold()) for one in marks for text in packet.values(one)}
            for levels, words_file in list(added.items()):
                ours = "" != words_file == self.words_file or levels in self._known[record]
                shared = record == SUBJECTS and any(
                    levels == path[-1:] for path in _read_record(packet, PATHS)
                )
                if ours and not shared and levels not in new:
                    del added[levels]
                    for one, mark in marks.items():
                        packet.discard(one, [_joined(levels, mark)])
            for levels in new:
                texts = {one: _joined(levels, mark) for one, mark in marks.items()}
                if levels in added or had.isdisjoint((o, t.casefold()) for o, t in texts.items()):
                    added[levels] = self.words_file
                for one, text in texts.items():
                    packet.extend(one, [text])
            if added != _read_record(packet, record) or (new and not packet.values(record)):
                rows = [[words_file, *levels] for levels, words_file in added.items()]
                packet.set_text(record, json.dumps(rows))


def _show_own_keywords(packet: Packet, embedded: Packet, known: set[Levels] | None) -> None:
    """Begin the lists that the words will go into, so that those hide nothing.

    `known` has the words as keywords. It is None for a sidecar that is made afresh.
    """
    paths = [*_paths(packet), *_paths(embedded)]
    flat = [*packet.values(SUBJECT), *embedded.values(SUBJECT)]
    named = {level.casefold() for levels in paths for level in levels}
    if not packet.values(SUBJECT):
        packet.extend(SUBJECT, [*flat, *(levels[-1] for levels in paths)])
    for one, mark in HIERARCHIES.items():
        had = {tuple(text.split(mark)) for text in packet.values(one)}
        needed = had or one == LIGHTROOM or embedded.values(one)
        # A list that the user keeps in the sidecar already says what they want to see.
        if needed and (known is None or had <= known):
            unlisted = (text for text in flat if text.casefold() not in named)
            packet.extend(one, [*(_joined(levels, mark) for levels in paths), *unlisted])


def _show_later_keywords(packet: Packet) -> None:
    """Some programs add only to dc:subject, which a hierarchy that is there for our sake hides."""
    ours, paths = _read_record(packet, PATHS), _paths(packet)
    if paths and all(len(levels) == 1 or levels in ours for levels in paths):
        named = {level.casefold() for levels in (*paths, *ours) for level in levels}
        later = [text for text in packet.values(SUBJECT) if text.casefold() not in named]
        for one in filter(packet.values, HIERARCHIES):
            packet.extend(one, later)


def _has_record(path: Path) -> bool:
    with suppress(OSError, ValueError, RecursionError):
        return bool(_read_record(Packet(path.read_bytes()), PATHS))
    return False


def disposable_sidecars(photo: Path) -> list[Path] | None:
    """Those that go if the photo does. None if any holds more than tagging it would write."""
    own = [one for end in _ENDS if os.path.lexists(one := photo.with_name(photo.name + end))]
    by_stem = list(filter(os.path.lexists, map(photo.with_suffix, _ENDS)))
    if not all(_is_untouched(one, photo) for one in (*own, *by_stem)):
        return None
    ends = (end for one in (*IMAGE_SUFFIXES, *RAW_SUFFIXES) for end in (one, one.upper()))
    siblings = (photo.with_suffix(end) for end in ends if end.lower() != photo.suffix.lower())
    return own if by_stem and any(map(os.path.lexists, siblings)) else own + by_stem


def _is_untouched(sidecar: Path, photo: Path) -> bool:
    """Whether it has only showtell's keywords, and what was copied from inside the photo."""
    with suppress(OSError, ValueError, RecursionError, ShowtellError):
        if sidecar.is_symlink() or not (packet := Packet(sidecar.read_bytes())).values(PATHS):
            return False
        fresh = Packet(embedded := bytes(embedded_metadata(photo)))
        _show_own_keywords(fresh, Packet(embedded), None)
        for one, mark in (*HIERARCHIES.items(), (SUBJECT, "")):
            ours = _read_record(packet, PATHS if mark else SUBJECTS)
            packet.discard(one, [_joined(levels, mark) for levels in ours])
        for each in (packet, fresh):
            each.remove(SUBJECTS)
            each.set_text(PATHS, "[]")
        return sorted(bytes(packet).splitlines()) == sorted(bytes(fresh).splitlines())
    return False


def _is_all_ours(path: Path) -> bool:
    """Whether release 2 made it, with no record, and nothing has been added to it since."""
    with suppress(OSError):
        if found := _FROM_RELEASE_2.fullmatch(path.read_text("latin-1")):
            subjects, paths, tags = (items.count("<rdf:li>") for items in found.groups())
            return subjects <= paths == tags
    return False


def _joined(levels: Iterable[str], mark: str) -> str:
    return mark.join(level.replace(mark, "-") if mark else level for level in levels)


def _paths(packet: Packet) -> list[Levels]:
    return [tuple(t.split(mark)) for one, mark in HIERARCHIES.items() for t in packet.values(one)]


def _read_record(packet: Packet, record: Property) -> dict[Levels, str]:
    """Each keyword's words file. With a damaged record, all keywords are taken to be the user's."""
    try:
        rows = [row for text in packet.values(record) for row in json.loads(text)]
        return {tuple(map(str, levels)): str(words_file) for words_file, *levels in rows}
    except (TypeError, ValueError):
        return {}
