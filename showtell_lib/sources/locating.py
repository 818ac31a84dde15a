"""Finding the files that a sheet names, though it was written by another tool or on another system.

A missing photo must never be swapped for a namesake. So the names that share a folder are looked
for together, and if any of them is where the sheet says, the others are simply missing.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import attrs

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.image_files import is_visible, ordinary_file
from showtell_lib.sources.labels import listed
from showtell_lib.sources.listings import UPLOAD_PREFIX, Listing, folded, unescaped

DEEPEST_SEARCH = 4
MOST_FOLDERS_SEARCHED = 5_000
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+://[^/]*", re.IGNORECASE)


class _Place(NamedTuple):
    """A folder, as a cell writes it."""

    root: str
    """Empty for a relative path; otherwise "/", a drive, or a host such as "gs://bucket"."""
    parts: tuple[str, ...]

    @property
    def is_upload(self) -> bool:
        """Whether it is a labelling tool's own folder, whose name says nothing of ours."""
        return bool(re.search(r"(^|/)data/upload(/\d+)?$", "/".join(self.parts)))


def _parse(cell: str) -> tuple[_Place, str]:
    text, root = cell.replace("\\", "/"), ""
    if "/local-files/?d=" in text:
        text = "/" + unescaped(text.partition("?d=")[2])
    elif text.lower().startswith("file:"):
        text = re.sub(r"^//(localhost)?(/(?=[A-Za-z]:))?", "", unescaped(text[5:]))
    elif remote := _REMOTE.match(text):
        root, text = remote[0], unescaped(text[remote.end() :].partition("?")[0])
    elif "/" not in text and "%2f" in text.lower():
        text = unescaped(text)
    if text.startswith("~") and "/" in text and text.isprintable():
        text = os.path.expanduser(text).replace("\\", "/")  # noqa: PTH111
    if not root and (start := re.match(r"/|[A-Za-z]:/", text)):
        root, text = start[0], text[start.end() :]
    *parts, name = [part for part in text.split("/") if part not in ("", ".")] or [""]
    return _Place(root, tuple(parts)), name


Fits = dict[str, list[Path]]
"""By cell, the files that it could mean. A cell that fits none is absent."""


@attrs.frozen
class Located:
    files: dict[str, Path | UnreadableObject]
    notes: list[str]
    warnings: list[str]


class SeveralFolders(ShowtellError):
    """The photos that a sheet names are in more than one folder."""


class Locator:
    """Resolves the paths in `sheet` against `images`, or else against the sheet's folder."""

    def __init__(self, sheet: Path, images: Path | None = None) -> None:
        if images is not None and not os.path.isdir(images):  # noqa: PTH112
            raise ShowtellError(f"There is no folder at {images}. Check the path after --images.")
        self.sheet, self.folder, self.chosen = sheet, images or sheet.parent, images is not None
        self._listing = cache(Listing)

    def found(self, cells: Iterable[str]) -> set[str]:
        """Those of `cells` that name a file, even if it is not clear which."""
        cells = set(cells)
        try:
            files = self.locate(cells).files
        except SeveralFolders:
            return {c for c in cells if any(f.fits(_parse(c)[1]) for f in self._subfolders)}
        missing = ("no such file", "it is a web", "not an ordinary")
        return {
            c for c, f in files.items() if isinstance(f, Path) or not f.reason.startswith(missing)
        }

    def locate(self, cells: Iterable[str]) -> Located:
        places: dict[_Place, dict[str, str]] = defaultdict(dict)
        for cell in dict.fromkeys(cells):
            place, name = _parse(cell)
            places[place][cell] = name
        fits: Fits = {}
        moved: dict[str, _Place] = {}
        for place, names in places.items():
            if (here := self._as_written(place, names)) is None:
                here = self._elsewhere(place, names)
                moved |= dict.fromkeys(here, place)
            fits |= here
        contested = _contested(fits, moved)
        files: dict[str, Path | UnreadableObject] = {}
        for place, names in places.items():
            for cell, name in names.items():
                if cell not in fits:
                    files[cell] = self._missing(cell, place, name)
                elif len(fits[cell]) > 1:
                    files[cell] = UnreadableObject(cell, f"it could be {listed(fits[cell])}")
                elif cell in contested:
                    reason = f"only {fits[cell][0]} fits, and another row has as good a claim to it"
                    files[cell] = UnreadableObject(cell, reason)
                else:
                    files[cell] = ordinary_file(fits[cell][0])
        return Located(files, *self._account(files, moved))

    def _as_written(self, place: _Place, names: dict[str, str]) -> Fits | None:
        """The files in the folder that the cells name, or None if they may be elsewhere."""
        fits = {cell: [path] for cell in names if (path := self._exactly(cell))}
        if len(fits) == len(names):
            return fits
        start = Path(place.root) if place.root else self.folder
        folder = None if "://" in place.root else self._follow(start, place.parts)
        if folder is not None:
            fits = self._within(folder, place, names) | fits
        # Where its folder is here too, the photo is really missing, and a namesake is another one.
        is_here = folder is not None and place.parts and not self.chosen
        return fits if fits or is_here else None

    def _exactly(self, cell: str) -> Path | None:
        escaped = [unescaped(cell[5:])] if re.match(r"file:(?!/)", cell) else []
        paths = (self.folder / text for text in [*escaped, cell])
        return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113

    def _elsewhere(self, place: _Place, names: dict[str, str]) -> Fits:
        """The written folder without its beginning, or inside a subfolder."""
        parts = place.parts
        starts = list(range(0 if place.root else 1, len(parts)))
        own = parts and folded(parts[-1]) == folded(self.folder.resolve().name)
        if place.root or self.chosen or own:
            starts.append(len(parts))
        for start in starts:
            folder = self._follow(self.folder, parts[start:])
            if folder is not None and (fits := self._within(folder, place, names)):
                return fits
        wanted = () if place.is_upload else tuple(map(folded, parts))
        holders = [
            fits
            for folder in self._subfolders
            if tuple(map(folded, folder.path.parts[len(folder.path.parts) - len(wanted) :]))
            == wanted
            and (fits := self._within(folder.path, place, names))
        ]
        return self._one_holder(sorted(holders, key=len, reverse=True))

    def _one_holder(self, holders: Sequence[Fits]) -> Fits:
        """Folders that share the photos out, or else the one that has by far the most."""
        together = {cell: paths for fits in holders for cell, paths in fits.items()}
        if len(together) == sum(map(len, holders)):
            return together
        if len(holders[0]) == len(together) and len(holders[1]) <= len(together) / 2:
            return holders[0]
        folders = [next(iter(fits.values()))[0].parent for fits in holders]
        raise SeveralFolders(
            f"{self.sheet} names photos that are in more than one folder: {listed(folders)}. "
            "Choose one with --images DIR, or write each photo's folder in the sheet."
        )

    def _within(self, folder: Path, place: _Place, names: dict[str, str]) -> Fits:
        listing = self._listing(folder)
        fits = {cell: paths for cell, name in names.items() if (paths := listing.fits(name))}
        prefixes = (match[0] for name in names.values() if (match := UPLOAD_PREFIX.match(name)))
        # Eight digits may be a date, and among names that are right as written, one is missing.
        if place.is_upload or (not fits and any(re.search("[a-f]", p) for p in prefixes)):
            return {c: p for c, name in names.items() if (p := listing.fits(name, uploaded=True))}
        return fits

    def _follow(self, start: Path, parts: Sequence[str]) -> Path | None:
        folder: Path | None = start if os.path.isdir(start) else None  # noqa: PTH112
        for part in parts:
            folder = folder and self._listing(folder).folder(part)
        return folder

    @cached_property
    def _subfolders(self) -> list[Listing]:
        """Those with images, the nearest first."""
        level, found = [self._listing(self.folder)], list[Listing]()
        seen = {self.folder.resolve()}

        def below(listings: list[Listing]) -> Iterator[Listing]:
            for listing in listings:
                for name in filter(is_visible, listing.folders):
                    real = (listing.path / name).resolve()
                    if real not in seen and len(seen) <= MOST_FOLDERS_SEARCHED:
                        seen.add(real)
                        yield self._listing(listing.path / name)

        for _ in range(DEEPEST_SEARCH):
            found += (level := list(below(level)))
        return [listing for listing in found if listing.images]

    def _missing(self, cell: str, place: _Place, name: str) -> UnreadableObject:
        if "://" in place.root:
            return UnreadableObject(
                cell, "it is a web address, so download the photos and give --images their folder"
            )
        path = Path(place.root or self.folder, *place.parts, name)
        there = os.path.exists(path)  # noqa: PTH110
        return UnreadableObject(path, "not an ordinary file" if there else "no such file or folder")

    def _account(
        self, files: dict[str, Path | UnreadableObject], moved: dict[str, _Place]
    ) -> tuple[list[str], list[str]]:
        """Notes and warnings on the photos that were not just where the sheet says."""
        notes, warnings = [], []
        found = {cell: path for cell in moved if isinstance(path := files[cell], Path)}
        if found:
            folders = listed(dict.fromkeys(path.parent for path in found.values()), 3)
            cell, path = next(iter(found.items()))
            if self.chosen or not any(moved[cell].root for cell in found):
                notes.append(f"Found {len(found):,} photos in {folders}.")
            else:
                warnings.append(
                    f"{self.sheet}: {len(found):,} absolute paths or addresses don't exist here, "
                    f"and were found by their endings: {cell} is {path}."
                )
        return notes, warnings


def _contested(fits: Fits, moved: dict[str, _Place]) -> set[str]:
    """The cells that were led to a file which a cell for another photo fits as well, or better."""
    claims = defaultdict(list)
    for cell, paths in fits.items():
        claims[paths[0]].append(cell)
    contested = set()
    for path, cells in claims.items():
        if len(cells) == 1:
            continue
        parsed = {cell: _parse(cell) for cell in cells}
        strength = {cell: _shared_ending(parsed[cell][0].parts, path.parent) for cell in cells}
        uploads = {name for _, name in parsed.values() if UPLOAD_PREFIX.match(name)} - {path.name}
        several_places = len({place for place, _ in parsed.values()}) > 1
        for cell, (place, name) in parsed.items():
            weaker = not strength[cell] or strength[cell] < max(strength.values())
            one_of_two = name in uploads and len({name for _, name in parsed.values()}) > 1
            if one_of_two or (cell in moved and several_places and weaker and place.parts):
                contested.add(cell)
    return contested


def _shared_ending(parts: Sequence[str], folder: Path) -> int:
    pairs = zip(reversed(parts), reversed(folder.absolute().parts), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if folded(a) != folded(b)), len(parts))
