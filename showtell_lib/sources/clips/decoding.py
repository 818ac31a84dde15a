"""The frames of a video, through PyAV, or of an animation, through Pillow."""

import os
import re
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from core import UnreadableObject, read_image
from core.types import Pixels
from showtell_lib.sources.photo_files.walking import VIDEO_SUFFIXES, suffix_of

CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,h264,hevc"
"""FFmpeg's names. Playlists are left out, as they would open further files and addresses."""
MOST_PIXELS = 8192 * 4352
NEEDS_PYAV = "it is a video, which needs PyAV, so run: pip install 'showtell[video]'"
DAMAGED = "the clip is damaged or cut short"

_STILL = frozenset({".jpg", ".jpeg", ".heic", ".tif", ".tiff", ".bmp"})
_ANIMATION = re.compile(rb"GIF8|\x89PNG.*acTL|RIFF....WEBPVP8X.*ANIM|....ftypavis", re.DOTALL)
_VIDEO = re.compile(
    rb"....(ftyp(?!hei|hev|m[is]f1|avi|crx)|moov|mdat|wide)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01"
    rb"|(....)?G.{187,191}G.{187,191}G|\0\0\x01\xba|0&\xb2u|OggS",
    re.DOTALL,
)


class Shown(NamedTuple):
    """A frame, and the seconds between which it is on display."""

    start: float
    end: float
    pixels: Callable[[], Pixels]
    """It works only until the next frame is taken."""


def clip_kind(path: Path) -> Literal["video", "animation"] | None:
    """By its content, unless its name says that it is a video or a plain photo."""
    if (suffix := suffix_of(str(path))) in _STILL or suffix in VIDEO_SUFFIXES:
        return None if suffix in _STILL else "video"
    try:
        with path.open("rb", buffering=0) as file:
            head = file.read(4096)
        if _ANIMATION.match(head):
            from core.images.decoding import open_file

            with open_file(path) as image:
                return "animation" if getattr(image, "is_animated", False) else None
    except Exception:  # Reading it as a photo will say what is wrong.
        return None
    return "video" if _VIDEO.match(head) else None


def frames(path: Path, start: float = 0) -> Generator[Shown, None, None]:
    """In order, from `start` or earlier. A damaged file gives what it has, and then raises."""
    reached = None
    try:
        for shown in _animation(path) if clip_kind(path) == "animation" else _video(path, start):
            reached = shown.end
            yield shown
    except UnreadableObject as error:
        raise UnreadableObject(path, error.reason) from error
    except Exception as error:  # Decoders raise errors of many kinds on a damaged file.
        denied = isinstance(error, PermissionError | FileNotFoundError)
        reason = os.strerror(error.errno).lower() if denied else DAMAGED  # type: ignore[attr-defined]
        read = "" if reached is None else f", and what it has was read, up to {reached:.1f} s"
        raise UnreadableObject(path, reason + read) from error


def _animation(path: Path) -> Generator[Shown, None, None]:
    from PIL import ImageSequence

    from core.images.decoding import open_file

    with open_file(path) as image:
        time = 0
        for frame in ImageSequence.Iterator(image):
            pixels, lasts = read_image(frame), frame.info.get("duration", 0)
            start, time = time, time + (lasts if lasts > 10 else 100)  # As browsers play it.
            yield Shown(start / 1000, time / 1000, partial(np.asarray, pixels))


def pyav(name: object) -> Any:
    try:
        import av
    except ImportError as error:
        raise UnreadableObject(name, NEEDS_PYAV) from error
    return av


def video_pixels(path: Path) -> int:
    """Of a frame, from the header. It is 0 if the file is no readable video."""
    with suppress(Exception), _opened(path) as clip:
        return max(int(one.width * one.height) for one in clip.streams.video)
    return 0


def _opened(path: Path) -> Any:
    allowed = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    return pyav(path).open(f"file:{path}", container_options=allowed, metadata_errors="ignore")


def _video(path: Path, start: float) -> Generator[Shown, None, None]:
    av = pyav(path)
    with _opened(path) as clip:
        if (stream := clip.streams.best("video")) is None:
            raise UnreadableObject(path, "it has no picture")
        stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
        stream.thread_type, first = "AUTO", stream.start_time or 0
        origin, step = float(first * stream.time_base), 1 / float(stream.guessed_rate or 25)
        if start > 0 and re.match("mov|matroska", clip.format.name):  # The others have no index.
            clip.seek(first + int(start / stream.time_base), stream=stream)
        held, reached, damaged = None, 0.0, False
        for packet in clip.demux():
            if packet.pts is not None:
                ends = (packet.pts + (packet.duration or 0)) * packet.time_base
                reached = max(reached, float(ends))
            try:
                damaged |= packet.is_corrupt
                decoded = packet.decode() if packet.stream is stream else ()
            except av.FFmpegError:
                decoded, damaged = (), True
            for frame in decoded:
                time = frame.time - origin if frame.pts is not None else held.end if held else 0
                if held:
                    time = max(time, held.start)
                    yield held._replace(end=time)
                lasts = float(frame.duration * stream.time_base) if frame.duration else step
                held = Shown(
                    time, time + lasts, partial(upright, frame, stream.sample_aspect_ratio)
                )
        if held:
            yield held
        if damaged or not held or 0 < reached < (clip.duration or 0) / av.time_base - 1:
            raise EOFError


def upright(frame: Any, aspect: Any) -> Pixels:
    """As a player shows it: with square pixels, in sRGB, and turned."""
    from PIL import Image

    from core.images import hdr

    width = round(frame.width * min(max(aspect or 1, 0.25), 4))
    pixels = frame.to_ndarray(format="rgb24", width=width)
    if (points := hdr.CodePoints(frame.color_primaries, frame.color_trc)).needs_converting:
        pixels = np.asarray(hdr.to_srgb(Image.fromarray(pixels), points))
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
