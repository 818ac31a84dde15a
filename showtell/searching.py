"""`search`, `duplicates` and `groups`, which need no words file."""

import os
from collections.abc import Iterator
from typing import Any

from more_itertools import unique_everseen

from core import Progress, ShowtellError, UsageError
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell.exploring.duplicates import find_duplicates
from showtell.exploring.groups import find_groups
from showtell.vocabulary import Place, Vocabulary
from showtell.words.inference.queries import Filter, check_top
from showtell.words.inference.search import by_photos, by_text, rank
from showtell.words.results import Found, Group, Grouped
from showtell.words.training.perceiver_selection import default_space
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept, readable
from showtell_lib.features.photos import PhotoRef, Photos, each_photo
from showtell_lib.features.space import FeatureSpace


def search(
    text: str | None,
    photos: Photos,
    *,
    like: Photos | None = None,
    top: int | None = None,
    words: Place | None = None,
    where: str | None = None,
    every: float | None = None,
    perceiver: str | None = None,
    perceiver_settings: Json | None = None,
    device: Device = "auto",
    progress: Progress | None = None,
) -> Found:
    """The photos in order of their likeness to `text`, or to the photos `like`.

    With a words file, its feature space is used, and `where` keeps the photos that fit a query.
    """
    check_top(top)
    if (text is None) == (like is None):
        raise UsageError("Search for a text or for a photo, one of the two.")
    if where is not None and words is None:
        raise UsageError("--where asks about taught words. Name their file with --words.")
    extractor = _extractor(perceiver, perceiver_settings, device, progress)
    progress = extractor.progress
    snapshot = None if words is None else Vocabulary(words).snapshot()
    space = snapshot.space if snapshot else default_space(extractor)
    wanted = Filter.parse(snapshot, where) if snapshot and where is not None else None
    if wanted:
        progress.note(f"Among the photos that are: {wanted.reading}")
    if like is None:
        sought = by_text(extractor, space, text or "")
    else:
        sought = by_photos(extractor, space, each_photo(like))
    return rank(sought, photos, space, extractor, top, wanted, every)


def duplicates(photos: Photos, **options: Any) -> Grouped:
    """Sets of the same or nearly the same photo, each with its best copy first.

    The `options` are `perceiver`, `perceiver_settings`, `device` and `progress`, as in `search`.
    """
    extractor, skipped = _extractor(**options), list[str]()
    percepts = _percepts(photos, extractor, default_space(extractor), skipped)
    sets = find_duplicates(percepts, extractor.progress)
    return Grouped([Group("", [photo.given for photo in one]) for one in sets], skipped)


def groups(photos: Photos, *, count: int | None = None, **options: Any) -> Grouped:
    """The kinds of photo, largest first, each with a suggested name and its most typical first.

    `count` is how many groups to make. The `options` are those of `duplicates`.
    """
    extractor, skipped = _extractor(**options), list[str]()
    percepts = _percepts(photos, extractor, space := default_space(extractor), skipped)
    found = find_groups(percepts, extractor.perceiver(space), count)
    return Grouped([Group(name, [one.given for one in own]) for name, own in found], skipped)


def _extractor(
    perceiver: str | None = None,
    perceiver_settings: Json | None = None,
    device: Device = "auto",
    progress: Progress | None = None,
) -> FeatureExtractor:
    settings = perceiver_settings or {}
    return FeatureExtractor(perceiver, settings, device, progress or ConsoleProgress())


def _percepts(
    photos: Photos, extractor: FeatureExtractor, space: FeatureSpace, skipped: list[str]
) -> Iterator[Percept]:
    """A file that is reached twice, as through a link, counts once: it is no copy of itself."""
    found = each_photo(photos, extractor.progress.warn)
    if not (listed := list(unique_everseen(found, _identity))):
        raise ShowtellError("There are no photos there. Name images, or folders of them.")
    for outcome in extractor.extract(listed, space):
        yield from readable([outcome], skipped, extractor.progress)


def _identity(photo: PhotoRef) -> object:
    return os.path.realpath(photo.file) if photo.file else photo
