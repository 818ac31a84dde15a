"""Moments of a clip: which are taken, how they are named, and which are not worth a second look."""

import hashlib
import math
import threading
from collections.abc import Iterator
from functools import lru_cache, reduce
from pathlib import Path

import attrs
import numpy as np

from core import UnreadableObject, UsageError
from core.files import file_digest, file_version
from core.types import Floats, Pixels
from showtell_lib.sources.clips.decoding import Shown, clip_kind, frames
from showtell_lib.sources.photo_files.walking import split_span

EVERY = 0.5
"""Seconds between a video's samples. An animation has every frame taken."""
EARLY = 6e-4
"""Times are written to a thousandth of a second, so a frame counts as shown this much sooner."""
NEAR = 5
"""Seconds. So little is quicker to decode through than to seek over."""
SIDE, MOST_CHANGE, MEAN_CHANGE = 224, 24, 6
"""At this size, a frame has changed if any pixel has by so many grey levels, or all on average."""
MOST_SKIPPED = 9
"""In a row, so that a change too faint for that test is still seen."""


@attrs.frozen(eq=False)
class Moment:
    """The frame that is on display at `time`, which stands for the clip `until` the next sample."""

    clip: Path
    time: float
    until: float = 0
    shown_from: float = 0
    pixels: Pixels | None = None
    """Its own or those of an earlier frame just like it, if they are in hand."""

    def __str__(self) -> str:
        return named(self.clip, self.time)

    @property
    def key(self) -> str:
        digest = _digest(self.clip, file_version(self.clip) or object())
        if self.shown_from == 0 and clip_kind(self.clip) == "animation":
            return digest  # Read as a photo, the file is this frame.
        return hashlib.sha256(f"{digest} {self.shown_from:.3f}".encode()).hexdigest()

    def read(self) -> Pixels:
        return _CURSOR.read(self.clip, self.time) if self.pixels is None else self.pixels


def named(clip: object, *times: float) -> str:
    """As a media fragment: clip.mp4#t=12.5 or clip.mp4#t=12.5,15."""
    return f"{clip}#t={','.join(f'{time:.3f}'.rstrip('0').rstrip('.') for time in times)}"


def check_every(every: float | None) -> None:
    if every is not None and not 0.001 <= every < math.inf:
        raise UsageError(f"A clip cannot be sampled every {every:g} seconds. Give 0.001 or more.")


def moments(path: Path, every: float | None = None, pixels: bool = False) -> Iterator[Moment]:
    """Of a clip, or of the moment or span that ends its name. It raises after what can be read."""
    clip, span = split_span(str(path))
    path, (start, end) = Path(clip), _seconds(path, span)
    every = every or EVERY * (clip_kind(path) == "video")
    last, time, reached, failure = None, start, 0.0, None
    try:
        for shown in frames(path, start):
            reached, own = shown.end, None
            while time + EARLY < shown.end and (time < end or last is None):
                if last:
                    yield attrs.evolve(last, until=time)
                own = shown.pixels() if pixels and own is None else own
                last = Moment(path, time, time, shown.start, own)
                time = round(every * ((time + EARLY) // every + 1) if every else shown.end, 3)
            if last and time >= end and reached >= end:
                break
    except UnreadableObject as error:
        failure = error
    if last:
        yield attrs.evolve(last, until=round(min(end, reached), 3))
    if failure or not last:
        raise failure or UnreadableObject(path, f"it ends at {reached:.1f} s")


def _seconds(name: Path, span: str) -> tuple[float, float]:
    """From 12.5, 12.5,15 or 1:05,1:10. An end that is left out is the clip's."""
    try:
        times = [
            sum(float(n) * 60**at for at, n in enumerate(part.split(":")[::-1])) if part else usual
            for part, usual in zip((span or ",").split(","), (0, math.inf), strict=False)
        ]
        if span.count(",") < 2 and 0 <= times[0] <= times[-1] and times[0] < 1e9:
            return round(times[0], 3), times[-1]
    except ValueError:
        pass
    raise UnreadableObject(name, "write a moment as #t=12.5, and a span as #t=12.5,15")


class Changes:
    """A frame is compared with the last one that was taken, so that a slow change adds up."""

    def __init__(self, most_skipped: int = MOST_SKIPPED) -> None:
        self._most_skipped, self._skipped = most_skipped, 0
        self._last: tuple[Pixels, Floats, Floats, Floats] | None = None

    def steady(self, pixels: Pixels) -> Pixels:
        """`pixels`, or the very array of an earlier frame if they have hardly changed since."""
        from PIL import Image

        small = np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BOX), "f")
        # A pixel may be like any of its neighbours, as cameras tremble.
        near = [small[y : SIDE - 2 + y, x : SIDE - 2 + x] for y in range(3) for x in range(3)]
        now, low, high = near[4], reduce(np.minimum, near), reduce(np.maximum, near)
        if self._last and self._skipped < self._most_skipped:
            earlier, then, was_low, was_high = self._last
            most = max(map(np.max, (now - was_high, was_low - now, then - high, low - then)))
            light = abs((now - then).mean(axis=(0, 1))).max()
            if earlier.shape == pixels.shape and most < MOST_CHANGE and light < MEAN_CHANGE:
                self._skipped += 1
                return earlier
        self._last, self._skipped = (pixels, now, low, high), 0
        return pixels


class _Cursor(threading.local):
    """Moments are mostly read in order, so decoding goes on from the last one."""

    place: tuple[object, Shown, Iterator[Shown]] | None = None

    def read(self, clip: Path, time: float) -> Pixels:
        place, self.place, which = self.place, None, (clip.absolute(), file_version(clip))
        if place and place[0] == which and which[1] and 0 <= time + EARLY - place[1].start < NEAR:
            shown: Shown | None = place[1]
            rest = place[2]
        else:
            shown = next(rest := frames(clip, time), None)
        while shown and shown.end <= time + EARLY:
            shown = next(rest, None)
        if shown is None:
            raise UnreadableObject(clip, f"it ends before {time:g} s")
        self.place = which, shown, rest
        return shown.pixels()


_CURSOR = _Cursor()


@lru_cache(maxsize=64)
def _digest(clip: Path, _version: object) -> str:
    return file_digest(clip)
