"""Answering a batch with only so many pixels decoded at once, however small its files are."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from more_itertools import constrained_batches

from core import UnreadableObject
from core.images.large_photos import read_reduced, weight
from showtell.server.served import Served
from showtell.words.answers import Answer
from showtell_lib.features.photos import PhotoRef, each_frame
from showtell_lib.sources.clips.decoding import video_pixels

MOST_FRAMES = 600
HELD = 3
"""A clip's decoder needs about as much as this many photos of its size."""


def clip_answers(
    most: int, served: Served, clip: PhotoRef, every: float | None
) -> Iterator[Answer]:
    """One for each sampled frame, up to MOST_FRAMES, since other requests wait meanwhile."""
    assert clip.file
    if (heavy := HELD * (weight(clip.file) or video_pixels(clip.file))) > most:
        yield Answer(clip.given, error=_too_large(heavy))
        return
    frames = each_frame(clip, every=every)
    yield from served.predictor.answer(islice(frames, MOST_FRAMES), served.extractor)
    if next(frames, None):
        yield Answer(clip.given, error=f"it has over {MOST_FRAMES} samples, so raise `every`")


def answer_within(most: int, served: Served, photos: Sequence[PhotoRef]) -> Iterator[Answer]:
    """One answer for each photo, in order. `most` is in plain pixels, as `weight` counts them."""
    weights = {photo: weight(photo.file) if photo.file else 0 for photo in photos}
    for group in constrained_batches(photos, most, get_len=weights.__getitem__, strict=False):
        if (heavy := sum(weights[photo] for photo in group)) > most // 4:
            _return_freed_memory()
        if heavy > most:  # The group is then of one photo.
            group = (_made_smaller(group[0], heavy, most, served),)
        yield from served.predictor.answer(group, served.extractor)


def _return_freed_memory() -> None:
    """glibc keeps some for each thread that has decoded, where the next may not find it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _made_smaller(photo: PhotoRef, heavy: int, most: int, served: Served) -> PhotoRef:
    """The photo at a reduced size, or else with the reason why it is not read."""
    assert photo.file
    try:
        # Boxes are in the photo's own pixels. A third leaves room to copy those for their key.
        pixels = None if served.predictor.gives_boxes else read_reduced(photo.file, most // 3)
    except UnreadableObject as error:
        return PhotoRef(photo.file, photo.alias, problem=error.reason)
    if pixels is not None:
        return PhotoRef(pixels, photo.alias, known_key=photo.key)
    return PhotoRef(photo.file, photo.alias, problem=_too_large(heavy))


def _too_large(heavy: int) -> str:
    return (
        "too large for this server's memory, so scale it down, or start the server with "
        f"--megapixels {-(-heavy // 10**6)}"
    )
