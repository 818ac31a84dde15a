"""How a sheet may spell a photo's path, and which files of a folder a name fits."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Self, TypeVar
from urllib.parse import unquote

from showtell_lib.sources.photo_files.walking import is_visible, names_image

K = TypeVar("K")

UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}((-[0-9a-f]{4}){3}-[0-9a-f]{12})?(-|__)(?=.)")
"""What labelling tools put before the name of a file that they are given."""
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+://[^/]*", re.IGNORECASE)


class WrittenPath(NamedTuple):
    root: str
    """Empty for a relative path; otherwise "/", a drive, or a host such as "gs://bucket"."""
    folders: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, cell: str) -> Self:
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
        *folders, name = [part for part in text.split("/") if part not in ("", ".")] or [""]
        return cls(root, tuple(folders), name)

    @property
    def is_remote(self) -> bool:
        return "://" in self.root

    @property
    def is_upload(self) -> bool:
        """Whether it is in a labelling tool's own folder, whose name says nothing of ours."""
        return bool(re.search(r"(^|/)(data|media)/upload(/\d+)?$", "/".join(self.folders)))

    def shared_ending(self, folder: Path) -> int:
        """How many of its last folders are the last of `folder` too."""
        pairs = zip(reversed(self.folders), reversed(folder.absolute().parts), strict=False)
        return len(list(takewhile(bool, (_folded(a) == _folded(b) for a, b in pairs))))


class Listing:
    """One folder. If it cannot be listed, it is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        _, folders, files = next(os.walk(path), ("", [], []))
        self.folders = sorted(folders)
        self.images = sorted(name for name in files if names_image(name) and is_visible(name))
        self._folders, self._files = _index(folders, _folded), _index(sorted(files), _folded)
        self._images_by = cache(partial(_index, self.images))

    def folder(self, name: str) -> Path | None:
        for spelling in (name, unescaped(name)):
            if os.path.isdir(self.path / spelling):  # noqa: PTH112
                return self.path / spelling
            if len(alike := self._folders.get(_folded(spelling), [])) == 1:
                return self.path / alike[0]
        return None

    def fits(self, name: str, *, uploaded: bool = False) -> list[Path]:
        """The files that `name` means, by the plainest reading of it that finds any."""
        fitting = next(filter(None, self._readings(name, uploaded)), [])
        return [self.path / file for file in ([name] if name in fitting else fitting)]

    def fits_together(
        self, names: Mapping[K, str], *, uploaded: bool = False
    ) -> dict[K, list[Path]]:
        """The files of those that fit any. Only together can names show that they are uploads."""
        fits = {key: paths for key, name in names.items() if (paths := self.fits(name))}
        prefixes = (match[0] for name in names.values() if (match := UPLOAD_PREFIX.match(name)))
        # Eight digits may be a date, and among names that are right as written, one is missing.
        if uploaded or (not fits and any(re.search("[a-f]", prefix) for prefix in prefixes)):
            return {k: paths for k, n in names.items() if (paths := self.fits(n, uploaded=True))}
        return fits

    def _readings(self, name: str, uploaded: bool) -> Iterator[list[str] | None]:
        for spelling in dict.fromkeys([name, unescaped(name), unescaped(name.replace("+", " "))]):
            yield self._files.get(_folded(spelling))
            yield self._images_by(_stem).get(_folded(spelling))
        # A spreadsheet turns the id 007 into 7, and a program may write that as 7.0.
        if number := re.fullmatch(r"(\d+)(\.0+)?", name):
            yield self._images_by(_unpadded_stem).get(number[1].lstrip("0"))
        if uploaded:
            original = UPLOAD_PREFIX.sub("", unescaped(name))
            yield self._images_by(_as_uploaded).get(_as_uploaded(original))
            yield self._images_by(_stem_as_uploaded).get(_as_uploaded(original))


def unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


def _stem(name: str) -> str:
    return _folded(name.rpartition(".")[0])


def _unpadded_stem(name: str) -> str:
    return _stem(name).lstrip("0")


def _as_uploaded(name: str) -> str:
    """Tools also put underscores for spaces, and drop most punctuation."""
    return re.sub(r"[^-\w.]", "", _folded(name).replace(" ", "_"))


def _stem_as_uploaded(name: str) -> str:
    return _as_uploaded(_stem(name))


def _index(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in names:
        index[key(name)].append(name)
    return index
