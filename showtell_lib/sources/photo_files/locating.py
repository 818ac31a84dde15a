"""Finding the files that a sheet names, though it was written by another tool or on another system.

A missing photo must never be swapped for a namesake. So the names that share a folder are looked
for together, and if any of them is where the sheet says, the others are simply missing.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.labels import listed
from showtell_lib.sources.photo_files.name_matching import (
    UPLOAD_PREFIX,
    Listing,
    WrittenPath,
    unescaped,
)
from showtell_lib.sources.photo_files.walking import (
    is_visible,
    not_a_file,
    ordinary_file,
    split_span,
)
from showtell_lib.sources.reading import Reading

DEEPEST_SEARCH = 4
MOST_FOLDERS_SEARCHED = 5_000

Fits: TypeAlias = dict[str, list[Path]]
"""By cell, the files that it could mean. A cell that fits none is absent."""


class Locator:
    """Resolves paths against the folder that --images gives, or else against `folder`."""

    def __init__(self, folder: Path, reading: Reading) -> None:
        if (images := reading.options.images) and not os.path.isdir(images):  # noqa: PTH112
            raise ShowtellError(f"There is no folder at {images}. Check the path after --images.")
        self.reading, self.folder, self.chosen = reading, images or folder, images is not None
        self._listing = cache(Listing)

    def found(self, cells: Iterable[str]) -> set[str]:
        """Those of `cells` that name a file, even if it is not clear which."""
        files = {cell: split_span(cell)[0] for cell in cells}
        in_place, moved = self._search(files.values())
        return {cell for cell, file in files.items() if file in in_place or file in moved}

    def locate(self, cells: Iterable[str]) -> dict[str, Path | UnreadableObject]:
        """Each cell's file. The reading is told of those that were not just where it says."""
        parts = {cell: split_span(cell) for cell in cells}
        files = self._locate([file for file, _ in parts.values()])
        return {
            cell: Path(f"{one}#t={span}") if isinstance(one := files[file], Path) and span else one
            for cell, (file, span) in parts.items()
        }

    def _locate(self, cells: Sequence[str]) -> dict[str, Path | UnreadableObject]:
        in_place, moved = self._search(cells)
        for paths in moved.values():
            if len(folders := dict.fromkeys(path.parent for path in paths)) > 1:
                raise ShowtellError(
                    f"{self.reading.path} names photos that are in more than one folder: "
                    f"{listed(folders)}. Choose one with --images DIR, or write each photo's "
                    "folder in the sheet."
                )
        fits = in_place | moved
        contested = _contested(fits, moved)
        files: dict[str, Path | UnreadableObject] = {}
        for cell in cells:
            if cell not in fits:
                files[cell] = self._missing(cell)
            elif len(fits[cell]) > 1:
                files[cell] = UnreadableObject(cell, f"it could be {listed(fits[cell])}")
            elif cell in contested:
                reason = f"only {fits[cell][0]} fits, and another row has as good a claim to it"
                files[cell] = UnreadableObject(cell, reason)
            else:
                files[cell] = ordinary_file(fits[cell][0])
        self._report({cell: path for cell in moved if isinstance(path := files[cell], Path)})
        return files

    def _search(self, cells: Iterable[str]) -> tuple[Fits, Fits]:
        """The files that are where the cells say, and those that are elsewhere."""
        groups: dict[WrittenPath, dict[str, str]] = defaultdict(dict)
        for cell in cells:
            written = WrittenPath.parse(cell)
            groups[written._replace(name="")][cell] = written.name
        in_place, moved = Fits(), Fits()
        for place, names in groups.items():
            fits = {cell: [path] for cell in names if (path := self.exactly(cell))}
            start = Path(place.root or self.folder)
            folder = None if place.is_remote else self._follow(start, place.folders)
            if folder and len(fits) < len(names):
                fits = self._within(folder, place, names) | fits
            # Where its folder is here, the photo is really missing, and a namesake is another one.
            if fits or (folder and place.folders and not self.chosen):
                in_place |= fits
            else:
                moved |= self._elsewhere(place, names)
        return in_place, moved

    def exactly(self, cell: str) -> Path | None:
        """The file that is just where `cell` says."""
        escaped = [unescaped(cell[5:])] if re.match(r"file:(?!/)", cell) else []
        paths = (self.folder / text for text in [*escaped, cell])
        return next(filter(os.path.isfile, paths), None)

    def _elsewhere(self, place: WrittenPath, names: Mapping[str, str]) -> Fits:
        """In the written folder without its beginning, or else inside subfolders."""
        bare = place.root or self.chosen or place.shared_ending(self.folder.resolve())
        for start in range(len(place.folders) + bool(bare)):
            folder = self._follow(self.folder, place.folders[start:])
            if folder and (fits := self._within(folder, place, names)):
                return fits
        holders = [
            self._within(folder, place, names)
            for folder in self._subfolders
            if place.is_upload or place.shared_ending(folder) == len(place.folders)
        ]
        together: Fits = defaultdict(list)
        for fits in holders:
            for cell, paths in fits.items():
                together[cell] += paths
        # One folder may have them all, and the others only a few namesakes.
        large = [fits for fits in holders if len(fits) > len(together) / 2]
        return large[0] if len(large) == 1 and len(large[0]) == len(together) else together

    def _within(self, folder: Path, place: WrittenPath, names: Mapping[str, str]) -> Fits:
        return self._listing(folder).fits_together(names, uploaded=place.is_upload)

    def _follow(self, start: Path, names: Sequence[str]) -> Path | None:
        folder: Path | None = start
        for name in names:
            folder = folder and self._listing(folder).folder(name)
        return folder

    @cached_property
    def _subfolders(self) -> list[Path]:
        """Those with images, the nearest first, and each once however many links lead to it."""
        level, seen = [self.folder], {self.folder.resolve(): self.folder}
        for _ in range(DEEPEST_SEARCH):
            below = (
                f / name for f in level for name in self._listing(f).folders if is_visible(name)
            )
            allowed = islice(below, MOST_FOLDERS_SEARCHED + 1 - len(seen))
            level = [path for path in allowed if seen.setdefault(path.resolve(), path) is path]
        return [path for path in list(seen.values())[1:] if self._listing(path).images]

    def _missing(self, cell: str) -> UnreadableObject:
        if (written := WrittenPath.parse(cell)).is_remote:
            return UnreadableObject(
                cell, "it is a web address, so download the photos and give --images their folder"
            )
        return not_a_file(Path(written.root or self.folder, *written.folders, written.name))

    def _report(self, moved: Mapping[str, Path]) -> None:
        if not self.chosen and any(WrittenPath.parse(cell).root for cell in moved):
            cell, path = next(iter(moved.items()))
            self.reading.warn(
                f"{len(moved):,} absolute paths or addresses don't exist here, and were found by "
                f"their endings: {cell} is {path}."
            )
        elif moved:
            folders = listed(dict.fromkeys(path.parent for path in moved.values()), 3)
            self.reading.notes.append(f"Found {len(moved):,} photos in {folders}.")


def _contested(fits: Fits, moved: Fits) -> set[str]:
    """The cells that were led to a file which a cell for another photo fits as well, or better."""
    claims = defaultdict(list)
    for cell, paths in fits.items():
        claims[paths[0]].append(cell)
    contested = set()
    for path, cells in claims.items():
        if len(cells) == 1:
            continue
        rivals = [WrittenPath.parse(cell) for cell in cells]
        best = max(1, *(rival.shared_ending(path.parent) for rival in rivals))
        other_names = len({rival.name for rival in rivals}) > 1
        other_places = len({(rival.root, rival.folders) for rival in rivals}) > 1
        for cell, written in zip(cells, rivals, strict=True):
            renamed = written.name != path.name and UPLOAD_PREFIX.match(written.name)
            weaker = cell in moved and written.folders and written.shared_ending(path.parent) < best
            if (renamed and other_names) or (weaker and other_places):
                contested.add(cell)
    return contested
