"""`find` and `label` in a large library of photos.

A stand-in gives the photos their features, since a real network would take hours over them. The
timed work would not run a network, but for the one new photo of each `label`.
"""

import io
import itertools
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

from benchmarks.speed.timing import Race, Track
from core import Floats, Perceiver, Progress
from core.types import Object, Space
from showtell import Vocabulary
from showtell.words.decisions.gate import PASSED

WORDS = ("ash", "beech", "birch", "elm", "fir", "hazel", "larch", "oak", "pine", "yew")
DIM = 768
SEARCHED = 100_000
FEW_TAUGHT, TAUGHT, MANY_TAUGHT = 200, 10_000, 100_000
STAND_IN = f"{__name__}:StandIn"
NUMBER_BYTES = 8
FAMILY = "tree"


class StandIn(Perceiver):
    """Features of SigLIP's length, about a centre for each word, from the number in a file."""

    batch_size = 1024

    @property
    def space(self) -> Space:
        return {"model": "a stand-in for timing"}

    def perceive(self, objects: Sequence[Object]) -> Floats:
        centres = np.random.default_rng(0).standard_normal((len(WORDS), DIM), np.float32)
        numbers = [int.from_bytes(Path(str(path)).read_bytes()[-NUMBER_BYTES:]) for path in objects]
        noise = [np.random.default_rng([1, n]).standard_normal(DIM, np.float32) for n in numbers]
        features: Floats = centres[np.remainder(numbers, len(WORDS))] + np.stack(noise)
        return features


def write_library(folder: Path, numbers: range) -> list[Path]:
    """Tiny JPEGs, in a folder for each word. Each has its number after the picture's end."""
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "JPEG")
    for word in WORDS:
        (folder / word).mkdir(parents=True, exist_ok=True)
    paths = [folder / WORDS[number % len(WORDS)] / f"{number}.jpg" for number in numbers]
    for number, path in zip(numbers, paths, strict=True):
        path.write_bytes(picture.getvalue() + number.to_bytes(NUMBER_BYTES))
    return paths


def find_races(track: Track) -> Iterator[Race]:
    with mock.patch.dict(os.environ, SHOWTELL_CACHE=str(track.folder / "cache")):
        track.progress.note(f"Making {SEARCHED:,} photos, and searching them a first time.")
        words, photos = searchable(track.folder, SEARCHED)
        if (searched := _opened(words).find(WORDS[0], photos).searched) != SEARCHED:
            raise AssertionError(f"`find` searched {searched} of {SEARCHED} photos")
        yield Race(
            work=f"a second find, {SEARCHED:,} photos",
            baseline="os.walk and os.stat",
            target=0.5,
            items=SEARCHED,
            ours=partial(find_afresh, words, photos),
            theirs=partial(list_and_stat, photos),
        )


def find_afresh(words: Path, photos: Path) -> object:
    """`find` as a new process would run it, with nothing remembered but what is on disk."""
    PASSED.clear()
    return _opened(words).find(WORDS[0], photos)


def list_and_stat(folder: Path) -> list[os.stat_result]:
    paths = (f"{place}/{name}" for place, _, names in os.walk(folder) for name in names)
    return list(map(os.stat, paths))  # Path objects would slow the baseline.


def label_races(track: Track) -> Iterator[Race]:
    numbers = itertools.count(MANY_TAUGHT)

    def label(words: Path, *, in_full: bool = False) -> None:
        number = next(numbers)
        (photo,) = write_library(track.folder / "new", range(number, number + 1))
        if in_full:
            _opened(words).teach({photo.parent.name: photo}, family=FAMILY)
        else:
            _opened(words).label(photo, photo.parent.name)

    with mock.patch.dict(os.environ, SHOWTELL_CACHE=str(track.folder / "cache")):
        track.progress.note(f"Teaching {TAUGHT:,} photos.")
        usual = _taught(track.folder / "usual", TAUGHT)
        yield Race(
            work=f"label, {TAUGHT:,} photos taught",
            baseline="the same, fitted in full",
            target=None,
            items=1,
            ours=partial(label, usual),
            theirs=partial(label, usual, in_full=True),
        )
        track.progress.note(f"Teaching {MANY_TAUGHT:,} photos.")
        yield Race(
            work=f"label, {MANY_TAUGHT:,} photos taught",
            baseline=f"label, {TAUGHT:,} taught",
            target=1 / 3,
            items=1,
            ours=partial(label, _taught(track.folder / "large", MANY_TAUGHT)),
            theirs=partial(label, usual),
        )


def searchable(folder: Path, count: int) -> tuple[Path, Path]:
    """A file of a few taught photos, and `count` others, of which a tenth have each word."""
    for start in range(FEW_TAUGHT, FEW_TAUGHT + count, TAUGHT):  # Their paths would fill memory.
        write_library(folder / "photos", range(start, min(start + TAUGHT, FEW_TAUGHT + count)))
    return _taught(folder, FEW_TAUGHT), folder / "photos"


def _taught(folder: Path, count: int) -> Path:
    write_library(folder / FAMILY, range(count))
    _opened(words := folder / "trees.words").teach(folder / FAMILY)
    return words


def _opened(words: Path) -> Vocabulary:
    """Anew for each piece of work, which so pays for loading the file, as a command does."""
    return Vocabulary(words, perceiver=STAND_IN, progress=Progress())
