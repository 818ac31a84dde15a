"""The folders whose photos the studio may show, and the two that it writes to."""

import itertools
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import IO

from core import ShowtellError, UnreadableObject
from core.files import replacing, writing
from core.images import IMAGE_SUFFIXES
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import find_images


class Folders:
    def __init__(self, words: Path, given: Sequence[Path]) -> None:
        if missing := next((path for path in given if not path.exists()), None):
            raise ShowtellError(f"There is no photo or folder at {missing}. Check the path.")
        beside = words.absolute().parent.resolve()
        self.added = (beside / f"{words.stem}-added").resolve()
        self.exports = (beside / f"{words.stem}-exports").resolve()
        self._given = list(dict.fromkeys(path.resolve() for path in given))
        self._binned: dict[Path, tuple[int, int]] = {}
        """Where each photo that was taken out starts in the bin, and its length."""

    def holds(self, path: Path) -> bool:
        """Whether `path` is in the folders, once its links are followed."""
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(root) for root in (*self._given, self.added))

    def find(self, note: Callable[[str], None]) -> Iterator[Path | UnreadableObject]:
        """Photos and videos, but for links that lead elsewhere, and the studio's sorted copies."""
        holds_folder, outside = cache(self.holds), 0
        copies = f"{self.exports}{os.sep}"
        for root in (*self._given, *filter(Path.is_dir, [self.added])):
            wanted = root.is_relative_to(self.exports)
            for found in find_images(root, note, videos=True):
                if not isinstance(found, Path):
                    yield found
                elif str(found).startswith(copies) and not wanted:
                    continue
                elif (holds_folder(found.parent) and not found.is_symlink()) or self.holds(found):
                    yield found
                else:
                    outside += 1
        if outside:
            note(
                f"Left out {outside:,} linked from outside the folders. To see those photos, name "
                "their own folder too."
            )

    def keep(self, photo: PhotoRef) -> Path:
        """Copy in a photo. Its digest is in its name, so no other photo is written over."""
        assert photo.file, "an upload is kept as a file"
        stem, dot, suffix = re.split(r"[/\\]", str(photo))[-1].rpartition(".")
        suffix = known if (known := dot + suffix.lower()) in IMAGE_SUFFIXES else ".jpg"
        stem = re.sub(r"[^\w-]+", "_", stem)[:40].strip("_-") or "photo"
        with replacing(path := self.added / f"{stem}-{photo.key[:12]}{suffix}") as scratch:
            shutil.copyfile(photo.file, scratch)
        return path

    def take_out(self, path: Path) -> None:
        """Delete an added photo. It can be put back until the studio stops."""
        if path.exists():
            with writing(path):
                self._binned[path] = (
                    self._bin.seek(0, os.SEEK_END),
                    self._bin.write(path.read_bytes()),
                )
                self._bin.flush()
                path.unlink()

    def put_back(self, path: Path) -> None:
        if path in self._binned and not path.exists():
            start, length = self._binned[path]
            self._bin.seek(start)
            with replacing(path) as scratch:
                scratch.write_bytes(self._bin.read(length))

    @cached_property
    def _bin(self) -> IO[bytes]:
        """It has no name, so even a killed studio leaves no picture behind."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def new_export(self, stem: str, suffix: str = "") -> Path:
        """A name that no earlier export has."""
        numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (self.exports / f"{stem}{number}{suffix}" for number in numbers)
        return next(path for path in paths if not os.path.lexists(path))
