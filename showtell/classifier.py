"""One family of words as a scikit-learn classifier."""

import os
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from core import NO, YES, Context, Examples, Floats, Memory, Registry, UnreadableObject, UsageError
from core.settings import Choice
from core.types import Device, Ints, Json
from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.operators import InNumpy
from showtell.words.storage.learners import score_words
from showtell.words.storage.words_file import in_ram
from showtell_lib.features.extractor import FeatureExtractor, Perceived, stacked

FOLDS = 5


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A learner of examples, with probabilities that are calibrated by cross-validation.

    `X` is a matrix of features, or photos: paths, PIL images or uint8 pixels. Photos go through
    `perceiver`, whose features are cached, so each is perceived once however often it is fitted.
    Every sample gets a class: unlike a `Vocabulary`, this never calls one unfamiliar.
    """

    def __init__(
        self,
        learner: str = "lda",
        *,
        learner_settings: Json | None = None,
        perceiver: str = "siglip",
        perceiver_settings: Json | None = None,
        device: Device = "auto",
    ) -> None:
        self.learner = learner
        self.learner_settings = learner_settings
        self.perceiver = perceiver
        self.perceiver_settings = perceiver_settings
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        spec = Registry.installed().learners.requested(self.learner)
        if "examples" not in spec.takes or "score" not in spec.answers or spec.wraps:
            raise UsageError(f"{spec.name} does not learn from examples. Choose lda or ridge.")
        if (photos := _photos(X)) is None:
            features, y = validate_data(self, X, y, dtype=np.float32)
            self._space = None
            context = Context(
                memory=in_ram(), perceiver=Choice("features"), space={}, device=self.device
            )
        else:
            check_consistent_length(photos, y := column_or_1d(y, warn=True))
            self._extractor = extractor = self._new_extractor()
            self._space = extractor.new_space(extractor.first_choice())
            features = self._perceived(photos)
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = features.shape[1]
            context = extractor.context(self._space, in_ram(), text=spec.needs_text)
        check_classification_targets(y)
        classes, truth = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class. Give examples of two or more.")
        self._words = [str(label) for label in classes]
        self._calibration = self._calibrated(features, truth, context)
        self._memory = self._learned(features, truth, context)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """[samples, classes], as if the classes were equally common."""
        check_is_fitted(self, "classes_")
        if (photos := _photos(X)) is None:
            features = validate_data(self, X, dtype=np.float32, reset=False)
        else:
            features = self._perceived(photos)
        raw = score_words(self._memory, features, self._words)
        chances = self._calibration.probabilities(InNumpy(), raw, list(range(len(self._words))))
        return np.asarray(chances[:, :-1])

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __getstate__(self) -> dict[str, Any]:
        """A loaded model cannot be pickled, so the copy loads its own."""
        return {**super().__getstate__(), "_extractor": None}

    def _new_extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.perceiver, self.perceiver_settings or {}, self.device)

    def _perceived(self, photos: list[Any]) -> Floats:
        if self._space is None:
            raise ValueError("This classifier was fitted on features, so it cannot take photos.")
        self._extractor = self._extractor or self._new_extractor()
        outcomes = self._extractor.extract(photos, self._space)
        for outcome in outcomes:
            if isinstance(outcome, UnreadableObject):  # To skip it would shift the later answers.
                raise outcome
        return stacked([outcome for outcome in outcomes if isinstance(outcome, Perceived)])

    def _learned(self, features: Floats, truth: Ints, context: Context) -> Memory:
        labels = np.where(truth[:, None] == np.arange(len(self._words)), YES, NO)
        lesson = Examples(
            words=self._words, labels=labels, families={"class": self._words}, percepts=features
        )
        empty = attrs.evolve(context, memory=in_ram())
        learner, own = empty.start_learner(self.learner, self.learner_settings)
        learner.learn(lesson, own)
        return own.memory

    def _calibrated(self, features: Floats, truth: Ints, context: Context) -> Calibration:
        """A class's only example is never left out, so it is scored by a fit that has seen it."""
        folds = np.argsort(np.argsort(truth, kind="stable")) % FOLDS
        shared = np.bincount(truth)[truth] > 1
        raw = np.empty((len(truth), len(self._words)), np.float32)
        for fold in np.unique(folds):
            kept = (folds != fold) | ~shared
            memory = self._learned(features[kept], truth[kept], context)
            raw[folds == fold] = score_words(memory, features[folds == fold], self._words)
        return Calibration.fit(raw, truth, balanced=True)


def _photos(samples: Any) -> list[Any] | None:
    """None unless the samples are photos, which the first of them tells."""
    if getattr(samples, "ndim", 1) not in (1, 4) or isinstance(samples, str):
        return None
    try:
        first = next(iter(samples), None)
    except TypeError:
        return None
    pixels = isinstance(first, np.ndarray) and first.ndim == 3 and first.dtype == np.uint8
    if not (pixels or isinstance(first, str | os.PathLike | Image.Image)):
        return None
    return [Path(one) if isinstance(one, str | os.PathLike) else one for one in samples]
