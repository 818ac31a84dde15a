"""The answers for a camera's frames or a folder's new files, at each change that holds."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import attrs
import numpy as np
from more_itertools import ilen

from core import Progress, UnreadableObject, UsageError
from core.files import file_version, replacing
from core.types import Pixels
from showtell.watching.streams import Stream
from showtell.words.answers import Answer
from showtell.words.inference.review import UNSURE
from showtell.words.inference.snapshot import Snapshot
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef, each_frame, is_clip
from showtell_lib.sources import find_images
from showtell_lib.sources.clips.sampling import Changes, Moment, check_every, moments

EVERY, HOLD = 0.25, 1.0
"""Seconds between looks, and for which a frame's answer must stay."""
MOST_SKIPPED = 3
SETTLED, ABANDONED = 2, 10
"""Seconds without a write, after which a clip is whole, and an unreadable file is reported."""
KEPT_APART, MOST_KEPT = 5, 1000
"""Seconds between kept frames, and how many a folder gets."""


@attrs.frozen(kw_only=True)
class WatchOptions:
    crop: tuple[int, int, int, int] | None = None
    hold: float = HOLD
    every: float | None = None
    keep: str | os.PathLike[str] | None = None


def watch(
    source: str, latest: Callable[[], Snapshot], extractor: FeatureExtractor, options: WatchOptions
) -> Iterator[Answer]:
    """A photo in a folder holds at once."""
    check_every(options.every)
    x0, y0, x1, y1 = options.crop or (0, 0, 1, 1)
    if not (0 <= x0 < x1 and 0 <= y0 < y1 and 0 <= options.hold < np.inf):
        raise UsageError("A crop goes from top left to bottom right, and a hold is 0 s or more.")
    if os.path.isdir(source):  # noqa: PTH112
        if options.keep and Path(options.keep).resolve().is_relative_to(Path(source).resolve()):
            raise UsageError("The kept frames would be watched too. Keep them in another folder.")
        photos = _arrivals(Path(source), options.every, extractor.progress)
    else:
        photos = _frames(Stream(source, extractor.progress), options.every or EVERY)
    # The model loads now, so that the first frame is not stale.
    list(latest().answer([PhotoRef(np.zeros((32, 32, 3), np.uint8))], extractor))
    return _changes(_answers(photos, latest, extractor, options), options.hold)


def _changes(answers: Iterator[Answer], hold: float) -> Iterator[Answer]:
    said, seen, since = None, None, 0.0
    for answer in answers:
        if answer.error:
            yield answer
            continue
        state = {*answer.words}, answer.unfamiliar, Counter((*o.words,) for o in answer.objects)
        if state != seen or (answer.time or 0) < since:
            seen, since = state, answer.time or 0
        if state != said and (answer.time is None or answer.time - since >= hold):
            said = state
            yield answer


def _answers(
    photos: Iterator[PhotoRef],
    latest: Callable[[], Snapshot],
    extractor: FeatureExtractor,
    options: WatchOptions,
) -> Iterator[Answer]:
    changes, looked, kept_at = Changes(MOST_SKIPPED), None, -np.inf
    for photo in photos:
        try:
            pixels = _cropped(photo, options.crop)
        except UnreadableObject as error:
            yield Answer(photo.given, error=error.reason)
            continue
        pixels = changes.steady(pixels) if photo.times and not latest().gives_boxes else pixels
        if pixels is not looked:
            key = None if options.crop or photo.alias else photo.key  # Labels are found by it.
            (answer,) = latest().answer([PhotoRef(looked := pixels, known_key=key)], extractor)
            unsure = min(answer.sureness.values(), default=1) < UNSURE or answer.unfamiliar
            if (
                options.keep
                and unsure
                and (not photo.times or time.monotonic() - kept_at >= KEPT_APART)
            ):
                kept_at = time.monotonic()
                _keep(pixels, Path(options.keep), extractor.progress)
        yield attrs.evolve(answer, photo=photo.given, **photo.times)


def _cropped(photo: PhotoRef, crop: tuple[int, int, int, int] | None) -> Pixels:
    height, width = (pixels := photo.open()).shape[:2]
    x0, y0, x1, y1 = crop or (0, 0, width, height)
    if x1 > width or y1 > height:
        reason = f"the crop is not inside its {width} by {height} pixels"
        if photo.alias:
            raise UsageError(f"Cannot watch {photo.alias}: {reason}.")
        raise UnreadableObject(photo, reason)
    return pixels[y0:y1, x0:x1]


def _keep(pixels: Pixels, folder: Path, progress: Progress) -> None:
    from PIL import Image

    if (count := len([*folder.glob("*.jpg")])) < MOST_KEPT:
        with replacing(folder / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}.jpg") as scratch:
            Image.fromarray(pixels).save(scratch, quality=95)
    if count == MOST_KEPT - 1:
        progress.warn(f"{folder} has {MOST_KEPT:,} frames. No more are kept until some are gone.")


def _frames(stream: Stream, every: float) -> Iterator[PhotoRef]:
    start = None
    for came, pixels in stream.frames(every):
        seconds = round(came - (start := start or came), 3)
        yield PhotoRef(Moment(Path(), seconds, seconds, pixels=pixels), stream.name)


def _arrivals(folder: Path, every: float | None, progress: Progress) -> Iterator[PhotoRef]:
    """The newest file, and then each that is added or changed, once it is whole."""

    def listing() -> dict[Path, tuple[int, ...]]:
        paths = (one for one in find_images(folder, videos=True) if isinstance(one, Path))
        versions = {path: version for path in paths if (version := file_version(path))}
        return dict(sorted(versions.items(), key=lambda one: one[1][2]))

    done, waiting = dict([*listing().items()][:-1]), dict[Path, tuple[object, float]]()
    progress.note(f"Watching {folder}.")
    while True:
        began, files = time.monotonic(), listing()
        done = {path: done[path] for path in files if path in done}
        earlier, waiting, took = waiting, {}, time.monotonic() - began
        for path, version in files.items():
            if done.get(path) != version:
                was, since = earlier.get(path, (None, 0))
                waiting[path] = version, since if was == version else began
                if was == version and _is_whole(path, began - since):
                    done[path] = version
                    yield from each_frame(path, every=every)
        time.sleep(max(EVERY, took))


def _is_whole(path: Path, idle: float) -> bool:
    try:
        if is_clip(photo := PhotoRef(path)):
            return idle >= SETTLED and bool(ilen(moments(path)))
        return bool(photo.open().size)
    except UnreadableObject:
        return idle >= ABANDONED
