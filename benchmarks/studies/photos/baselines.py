"""The ten-line scripts that `teach` stands in for. Neither has a gate."""

import warnings
from collections.abc import Callable

import numpy as np

from benchmarks.studies.photos.draws import Draw, images
from core import Floats
from core.perceiver import text_slice
from core.prompts import unit_rows
from showtell.words.training.perceiver_selection import default_space
from showtell_lib.features.extractor import FeatureExtractor, stacked
from showtell_lib.sources import Source

ZERO_SHOT, LOGISTIC, LOGISTIC_ALL = "zero-shot", "logistic regression", "the same, on all features"
STOCK_PROMPT = "This is a photo of {}."
"""The default of transformers' zero-shot-image-classification pipeline."""


def baselines(draw: Draw, extractor: FeatureExtractor) -> dict[str, float]:
    """The share of the exam's photos with every family right.

    Logistic regression has the model's usual output, and again with the layer that `teach` adds.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    space = default_space(extractor)

    def perceived(source: Source) -> Floats:
        return stacked(extractor.readable(extractor.extract(images(source), space), []))

    def texts(*prompts: str) -> Floats:
        return unit_rows(extractor.embed_text(prompts, space, ""))

    def accuracy(answers: Callable[[str], object]) -> float:
        right = np.ones(len(new), bool)
        for name in draw.families:
            truth = np.array([photo.labels.get(name, "?") for photo in draw.exam.photos])
            right &= (truth == answers(name)) | (truth == "?")
        return float(right.mean())

    def zero_shot(name: str) -> object:
        words = draw.families[name]
        return np.take(words, (new @ texts(*map(STOCK_PROMPT.format, words)).T).argmax(axis=1))

    def logistic(name: str, columns: slice) -> object:
        rows = [row for row, photo in enumerate(draw.lesson.photos) if name in photo.labels]
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of one photo a word.
            model.fit(known[rows, columns], [draw.lesson.photos[row].labels[name] for row in rows])
        return model.predict(new[:, columns])

    new, has_text = perceived(draw.exam), extractor.embeds_text(space)
    if not draw.lesson.photos:
        return {ZERO_SHOT: accuracy(zero_shot)} if has_text else {}
    known, everything = perceived(draw.lesson), slice(0, new.shape[1])
    usual = text_slice(texts("a photo")) if has_text else everything
    found = {LOGISTIC: accuracy(lambda name: logistic(name, usual))}
    if usual != everything:
        found[LOGISTIC_ALL] = accuracy(lambda name: logistic(name, everything))
    return found
