"""What a folder holds, looked up by a name that may be spelled otherwise."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from showtell_lib.sources.image_files import is_visible, names_image

UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}((-[0-9a-f]{4}){3}-[0-9a-f]{12})?-(?=.)")
"""What labelling tools put before the name of a file that they are given."""


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _as_uploaded(name: str) -> str:
    """Tools also put underscores for spaces, and drop most punctuation."""
    return re.sub(r"[^-\w.]", "", folded(name).replace(" ", "_"))


def _stem(name: str) -> str:
    return folded(name.rpartition(".")[0])


def _number(text: str) -> str:
    """A spreadsheet turns the id 007 into 7, and a program may write that as 7.0."""
    match = re.fullmatch(r"0*(\d+)(\.0+)?", text)
    return match[1] if match else ""


def _index(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in names:
        index[key(name)].append(name)
    return {key: names for key, names in index.items() if key}


class Listing:
    """One folder. If it cannot be listed, it is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folders: list[str] = []
        self.files: list[str] = []
        try:
            with os.scandir(path) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
                    (self.folders if is_folder else self.files).append(entry.name)
        except (OSError, ValueError):
            pass

    @cached_property
    def images(self) -> list[str]:
        return [name for name in self.files if names_image(name) and is_visible(name)]

    def folder(self, name: str) -> Path | None:
        for spelling in (name, unescaped(name)):
            if os.path.isdir(self.path / spelling):  # noqa: PTH112
                return self.path / spelling
            if len(alike := self._folders.get(folded(spelling), [])) == 1:
                return self.path / alike[0]
        return None

    def fits(self, name: str, *, uploaded: bool = False) -> list[Path]:
        """The files that `name` means, by the plainest reading of it that finds any."""
        fitting = next(filter(None, self._readings(name, uploaded)), [])
        return [self.path / file for file in ([name] if name in fitting else fitting)]

    def _readings(self, name: str, uploaded: bool) -> Iterator[list[str] | None]:
        for spelling in dict.fromkeys([name, unescaped(name), unescaped(name.replace("+", " "))]):
            yield self._files.get(folded(spelling))
            yield self._stems.get(folded(spelling))
        if number := _number(name):
            yield self._numbers.get(number)
        if uploaded:
            yield self._uploads.get(_as_uploaded(UPLOAD_PREFIX.sub("", unescaped(name))))

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        return _index(self.folders, folded)

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        return _index(self.files, folded)

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        return _index(self.images, _stem)

    @cached_property
    def _numbers(self) -> dict[str, list[str]]:
        return _index(self.images, lambda name: _number(_stem(name)))

    @cached_property
    def _uploads(self) -> dict[str, list[str]]:
        return _index(self.images, _as_uploaded)
