"""What is served: a words file or an exported model."""

from typing import NamedTuple

import attrs
import numpy as np

from core import ShowtellError
from core.types import Json
from showtell.vocabulary import Vocabulary
from showtell.words.inference.exported import ExportedModel
from showtell.words.inference.predictions import Predictor
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef

SQLITE = b"SQLite format 3\0"


class Served(NamedTuple):
    predictor: Predictor
    extractor: FeatureExtractor
    words: list[Json]
    """As `words --json` lists them."""
    revision: int | None = None


def load(vocabulary: Vocabulary) -> Served:
    """By what the file holds, or else by its name."""
    path, extractor = vocabulary.path, vocabulary.extractor.uncached()
    try:
        with path.open("rb") as file:
            is_words = file.read(len(SQLITE)) == SQLITE or path.suffix == ".words"
    except OSError as error:
        raise ShowtellError(
            f"Cannot open {path}: {error.strerror}. Name a words file or an exported model."
        ) from error
    if not is_words:
        model = ExportedModel(path, extractor.device)
        listed = [{"word": word, "family": model.listed_under.get(word)} for word in model.words]
        return Served(model, extractor, [*listed])
    snapshot = vocabulary.snapshot()
    # The model loads now, so that the first request neither waits for it nor finds it broken.
    list(snapshot.answer([PhotoRef(np.zeros((32, 32, 3), np.uint8))], extractor))
    return Served(snapshot, extractor, [*map(attrs.asdict, vocabulary.words())], snapshot.revision)
