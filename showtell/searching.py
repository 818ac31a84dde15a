"""`search`, which needs no words file."""

from typing import Any

import attrs

from core import Progress, UsageError
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell.vocabulary import Place, Vocabulary
from showtell.words.inference import search as ranking
from showtell.words.inference.detection import of_whole_photos
from showtell.words.inference.tagging import check_top
from showtell.words.results import Found
from showtell.words.training.perceiver_selection import default_space
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.inputs import each_photo


def search(
    text: str | None,
    photos: Any,
    *,
    like: Any = None,
    top: int | None = None,
    words: Place | None = None,
    where: str | None = None,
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
    progress = progress or ConsoleProgress()
    extractor = FeatureExtractor(perceiver, perceiver_settings or {}, device, progress)
    snapshot = None if words is None else of_whole_photos(Vocabulary(words).snapshot(), "search")
    space = snapshot.space if snapshot else default_space(extractor)
    reading, narrowed = "", None
    if snapshot and where is not None:
        narrowed, reading = snapshot.with_query(where)
        progress.note(f"Among the photos that are: {reading}")
    if text is None:
        query = ranking.photo_query(extractor, space, each_photo(like))
    else:
        query = ranking.text_query(extractor, space, text)
    space, found = attrs.evolve(space, dim=len(query)), each_photo(photos, progress.warn)
    return attrs.evolve(
        ranking.rank(query, found, space, extractor, top, narrowed), reading=reading
    )
