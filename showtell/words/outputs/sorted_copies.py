"""The hidden record, in a sorted folder, of the copies and links that `sort` made there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TextIO

from core import Progress
from core.files import write_whole, writing

RECORD = ".showtell-sorted"


class Copy(NamedTuple):
    folder: str
    name: str
    photo: str
    """For a copy, the original's digest and name. For a link, the path that it leads to."""
    word: str
    """Empty for a photo that was given no word."""
    words_file: str
    """Its `identity`."""


class Copies:
    def __init__(self, known: list[Copy], log: TextIO) -> None:
        self._log = log
        self._by_place: dict[tuple[str, str], Copy] = {}
        self._by_photo: dict[str, set[Copy]] = {}
        for copy in known:
            self._keep(copy)

    def __iter__(self) -> Iterator[Copy]:
        return iter(self._by_place.values())

    def of(self, *photos: str) -> list[Copy]:
        return sorted(copy for photo in photos for copy in self._by_photo.get(photo, ()))

    def add(self, copy: Copy) -> None:
        """Call it before the file is made, so that no interruption leaves one unknown."""
        self._log.write(f"\n{json.dumps(copy)}")
        self._log.flush()
        self._keep(copy)

    def discard(self, copy: Copy) -> None:
        del self._by_place[copy.folder, copy.name]
        self._by_photo[copy.photo].remove(copy)

    def _keep(self, copy: Copy) -> None:
        if earlier := self._by_place.get((copy.folder, copy.name)):
            self.discard(earlier)
        self._by_place[copy.folder, copy.name] = copy
        self._by_photo.setdefault(copy.photo, set()).add(copy)


@contextmanager
def recorded(root: Path, progress: Progress) -> Iterator[Copies]:
    """The record, which one `sort` holds at a time."""
    from filelock import FileLock, Timeout

    path, lock = root / RECORD, FileLock(root / f"{RECORD}.lock")
    with writing(root):
        root.mkdir(parents=True, exist_ok=True)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            progress.note(f"Waiting for another sort into {root} to finish.")
            held = lock.acquire()
        with held:
            with path.open("a", encoding="ascii") as log:
                yield (copies := Copies(list(_read(path)), log))
            write_whole(path, "\n".join(map(json.dumps, copies)).encode())


def _read(path: Path) -> Iterator[Copy]:
    """A line that is damaged is passed over, so its file is left alone."""
    for line in path.read_bytes().splitlines():
        with suppress(ValueError, TypeError):
            copy = Copy(*json.loads(line))
            place = PurePosixPath(Path(copy.folder, copy.name).as_posix())
            inside = place.parts == (copy.folder, copy.name) and not {"..", "/"} & {*place.parts}
            if inside and all(isinstance(field, str) and "\0" not in field for field in copy):
                yield copy
