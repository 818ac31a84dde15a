"""`search`, which needs no words file."""

from core import Progress, UsageError
from core.progress import ConsoleProgress
from core.types import Device, Json
from showtell.vocabulary import Place, Vocabulary
from showtell.words.inference.queries import Filter, check_top
from showtell.words.inference.search import by_photos, by_text, rank
from showtell.words.results import Found
from showtell.words.training.perceiver_selection import default_space
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import Photos, each_photo


def search(
    text: str | None,
    photos: Photos,
    *,
    like: Photos | None = None,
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
    snapshot = None if words is None else Vocabulary(words).snapshot()
    space = snapshot.space if snapshot else default_space(extractor)
    wanted = Filter.parse(snapshot, where) if snapshot and where is not None else None
    if wanted:
        progress.note(f"Among the photos that are: {wanted.reading}")
    if like is None:
        sought = by_text(extractor, space, text or "")
    else:
        sought = by_photos(extractor, space, each_photo(like))
    return rank(sought, each_photo(photos, progress.warn), space, extractor, top, wanted)
