"""The ten-line scripts that `teach` stands in for. Neither has a gate."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.job import Unfit
from benchmarks.studies.photos.draws import Draw
from benchmarks.studies.trials import Measure, Metrics, Trial
from core import text_slice, unit_rows
from showtell import Vocabulary
from showtell_lib.features import FeatureCache

ZERO_SHOT, LOGISTIC, LOGISTIC_ALL = "zero-shot", "logistic regression", "the same, on all features"
STOCK_PROMPT = "This is a photo of {}."
"""The default of transformers' zero-shot-image-classification pipeline."""


def methods(cache: FeatureCache, photos: int | None) -> dict[str, Measure]:
    """Logistic regression has the model's usual output, and again the layer that `teach` adds."""
    has_text = cache.perceiver.embeds_text
    if photos == 0:
        return {ZERO_SHOT: partial(_zero_shot, cache)} if has_text else {}
    return dict.fromkeys([LOGISTIC, *[LOGISTIC_ALL] * has_text], partial(_logistic, cache))


def _zero_shot(cache: FeatureCache, _words: Vocabulary, trial: Trial) -> Metrics:
    draw, answers = Draw.of(trial), {}
    new = cache.perceive(list(draw.exam))
    for name, words in draw.families.items():
        texts = _embed(cache, [STOCK_PROMPT.format(word) for word in words])
        answers[name] = np.take(words, (new @ texts.T).argmax(axis=1))
    return _marked(draw, answers)


def _logistic(cache: FeatureCache, _words: Vocabulary, trial: Trial) -> Metrics:
    draw, answers = Draw.of(trial), {}
    new = cache.perceive(list(draw.exam))
    columns = everything = slice(0, new.shape[1])
    usual = text_slice(_embed(cache, ["a photo"])) if cache.perceiver.embeds_text else everything
    if trial.job.learner == LOGISTIC:
        columns = usual
    elif usual == everything:
        raise Unfit("The perceiver has no features besides its usual output.")
    for name in draw.families:
        known = {photo: said[name] for photo, said in draw.lesson.items() if name in said}
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of one photo a word.
            model.fit(cache.perceive(list(known))[:, columns], list(known.values()))
        answers[name] = model.predict(new[:, columns])
    return _marked(draw, answers)


def _embed(cache: FeatureCache, texts: Sequence[str]) -> Any:
    tower: Any = cache.perceiver
    return unit_rows(tower.embed_text(texts))


def _marked(draw: Draw, answers: Mapping[str, Any]) -> Metrics:
    """The share of the exam's photos with every family right."""
    rows = enumerate(draw.exam.values())
    return {
        "all": float(np.mean([all(answers[f][row] == said[f] for f in said) for row, said in rows]))
    }
