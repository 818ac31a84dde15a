"""Finding the images under a folder."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from core.errors import UnreadableObject
from core.images import IMAGE_SUFFIXES

DEEPEST_FOLDER = 64
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl"}
    | {".sr2", ".srf", ".srw", ".x3f"}
)
"""A camera's undeveloped files, which are not read."""
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".ogv", ".webm", ".wmv"}
)

# A bare "trash" or "recycle" is someone's word, so only the systems' own spellings are here.
_BINS = re.compile(
    r"[#@$~_]_?(recycle[rd]?([ ._-]?bin)?|trash(es|box)?|snapsho?ts?|recently-snapshot|sharebin"
    r"|eadir|tmp|_thumb|transcode|synoresource|synologydrive)(_?\d+)?"
    r"|@gmt-[\d.-]+|__macosx|system volume information|lost\+found|found\.\d{3}|trashbox"
    r"|network trash folder|network recycle bin|temporary items|(?-i:RECYCLER)|.*\.lrdata",
    re.IGNORECASE,
)


_LIBRARY = re.compile(r".*\.((photos?|migratedphoto|migratedap|ap|lr)library|cocatalog)", re.I)
_ORIGINALS = ("originals", "masters")
"""A library's other folders hold previews of these."""


def suffix_of(name: str) -> str:
    """In lower case, and without the query that may end an address."""
    if "?" in name and "://" in name and "?d=" not in name:
        name = name.partition("?")[0]
    return name[name.rfind(".") :].lower()


def names_image(name: str) -> bool:
    return suffix_of(name) in IMAGE_SUFFIXES or bool(split_span(name)[1])


def split_span(name: str) -> tuple[str, str]:
    """clip.mp4#t=1,3 as the clip and "1,3". Any other name has an empty span."""
    clip, _, span = name.rpartition("#t=")
    timed = clip and "://" not in clip and re.fullmatch(r"[\d.,:]+", span)
    return (clip, span) if timed else (name, "")


def is_bin(name: str) -> bool:
    """Whether a system keeps deleted files, old copies or thumbnails under this name."""
    return _BINS.fullmatch(name) is not None


def library_around(path: Path) -> Path | None:
    """The photo manager's library that `path` is in, whose files are that program's to write."""
    real = path.resolve()
    return next((one for one in (real, *real.parents) if _LIBRARY.fullmatch(one.name)), None)


def find_images(
    path: Path, note: Callable[[str], None] | None = None, *, videos: bool = False
) -> Iterator[Path | UnreadableObject]:
    """`path` itself, or the images under it in order of name, as they are found.

    Hidden files, bins, snapshots and other documents are passed over. What cannot be listed keeps
    its place. At the end, `note` is told how many RAW files and videos were passed over.
    """
    if not os.path.isdir(path):  # noqa: PTH112
        yield ordinary_file(path)
        return
    yield from map(_as_path, image_names(path, note, videos))


def image_names(
    folder: Path, note: Callable[[str], None] | None, videos: bool
) -> Iterator[str | UnreadableObject]:
    """As `find_images`. Making a Path takes longer than finding its file."""
    passed: list[Path] = []
    yield from _entries(
        folder, IMAGE_SUFFIXES | VIDEO_SUFFIXES if videos else IMAGE_SUFFIXES, passed.append
    )
    if note:
        note_raw_files(passed, folder, note)


def note_raw_files(files: Iterable[Path], folder: Path, note: Callable[[str], None]) -> None:
    suffixes = [file.suffix.lower() for file in files]
    for kind, known, advice in (
        ("RAW file", RAW_SUFFIXES, "Export as JPEG or TIFF any that you need."),
        ("video", VIDEO_SUFFIXES, "Only `tag`, `detect`, `find` and `search` look into those."),
    ):
        if found := [suffix.upper() for suffix in suffixes if suffix in known]:
            note(
                f"Passed over {len(found):,} {kind}{'s' * (len(found) > 1)} in {folder} "
                f"({', '.join(sorted(set(found)))}). {advice}"
            )


def ordinary_file(path: Path) -> Path | UnreadableObject:
    # Unlike Path's methods, these never raise. Opening a pipe or a device could wait for ever.
    return path if os.path.isfile(split_span(str(path))[0]) else not_a_file(path)  # noqa: PTH113


def not_a_file(path: Path) -> UnreadableObject:
    there = os.path.exists(path)  # noqa: PTH110
    return UnreadableObject(path, "not an ordinary file" if there else "no such file or folder")


def files_under(folder: Path) -> Iterator[Path]:
    """Those of every kind, in the places where photos are looked for."""
    paths = (Path(one) for one in _entries(folder, [""]) if isinstance(one, str))
    return (path for path in paths if is_visible(path.name))


def walk(folder: Path, passed: Callable[[Path], None]) -> Iterator[Path | UnreadableObject]:
    return map(_as_path, _entries(folder, IMAGE_SUFFIXES, passed))


def _as_path(found: str | UnreadableObject) -> Path | UnreadableObject:
    return Path(found) if isinstance(found, str) else found


def _entries(
    folder: Path, suffixes: Iterable[str], passed: Callable[[Path], None] | None = None
) -> Iterator[str | UnreadableObject]:
    wanted, noted = tuple(sorted(suffixes)), (*RAW_SUFFIXES, *VIDEO_SUFFIXES)
    seen: set[Path] = set()

    def within(place: Path, depth: int) -> Iterator[str | UnreadableObject]:
        if depth > DEEPEST_FOLDER:
            yield UnreadableObject(place, f"it is more than {DEEPEST_FOLDER} folders deep")
            return
        if (real := place.resolve()) in seen:  # A link has led back to it.
            return
        seen.add(real)
        try:
            with os.scandir(place) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            yield UnreadableObject(place, (error.strerror or str(error)).lower())
            return
        if _LIBRARY.fullmatch(real.name):
            entries = {name: one for name, one in entries.items() if name.lower() in _ORIGINALS}
        for name in sorted(entries):
            # The listing already says what is a plain file, which saves asking the disk.
            plain, lower = (entry := entries[name]).is_file(follow_symlinks=False), name.lower()
            if plain and lower.endswith(wanted) and name[0] != ".":
                yield entry.path
            elif not is_visible(name):
                continue
            elif not plain and os.path.isdir(entry):  # noqa: PTH112
                yield from within(place / name, depth + 1)
            elif lower.endswith(wanted):
                yield entry.path if os.path.isfile(entry) else not_a_file(place / name)  # noqa: PTH113
            elif passed and lower.endswith(noted):
                passed(place / name)

    return within(folder, 0)


def is_visible(name: str) -> bool:
    return not name.startswith(".") and not is_bin(name)


def visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if is_visible(entry.name))
