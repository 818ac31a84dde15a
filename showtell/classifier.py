"""One family of words as a scikit-learn classifier."""

import os
from pathlib import Path
from typing import Any, Self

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

from core import Context, Floats, Registry, UnreadableObject, UsageError
from core.settings import Choice
from core.types import Device, Json
from showtell.words.decisions.operators import InNumpy
from showtell.words.storage.learners import score_words
from showtell.words.storage.records import Example, Family
from showtell.words.storage.words_file import in_ram
from showtell.words.training.draft import DEFAULT_LEARNER
from showtell.words.training.fit import cross_validate, learn
from showtell_lib.features.extractor import DEFAULT_PERCEIVER, FeatureExtractor
from showtell_lib.features.photos import PhotoRef


class _Classes(Family):
    """Unlike a word, a class cannot wait for more examples."""

    @property
    def fewest_photos(self) -> int:
        return 1


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A learner of examples, with probabilities that are calibrated by cross-validation.

    `X` is a matrix of features, or photos: paths, PIL images or uint8 pixels. Photos go through
    `perceiver`, whose features are cached, so each is perceived once however often it is fitted.
    Classes that are text are then also read as names.
    Every sample gets a class: unlike a `Vocabulary`, this never calls one unfamiliar.
    """

    def __init__(
        self,
        learner: str = DEFAULT_LEARNER.name,
        *,
        learner_settings: Json | None = None,
        perceiver: str = DEFAULT_PERCEIVER,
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
            self._space, has_text = None, False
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
            has_text = extractor.embeds_text(self._space)
            context = extractor.context(self._space, in_ram(), text=True)
        check_classification_targets(y)
        classes, truth = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class. Give examples of two or more.")
        # The prefix keeps an empty name from meaning "none of the words".
        self._words = [f"class:{label}" for label in classes]
        labels = [{"class": self._words[place]} for place in truth]
        family = _Classes(
            name="class",
            kind="choice",
            order=0,
            learner=Choice(self.learner, self.learner_settings or {}),
            strictness=0,
            counts=dict(zip(self._words, np.bincount(truth).tolist(), strict=True)),
            reads_text=spec.reads_text and has_text and isinstance(classes[0], str),
        )
        examples = [
            Example(hash=str(row), features=features[row], labels=own)
            for row, own in enumerate(labels)
        ]
        self._order = family.words
        self._calibration = cross_validate(family, examples, context).calibration
        self._memory, _ = learn([family], examples, context)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """[samples, classes], as if the classes were equally common."""
        check_is_fitted(self, "classes_")
        if (photos := _photos(X)) is None:
            features = validate_data(self, X, dtype=np.float32, reset=False)
        else:
            features = self._perceived(photos)
        raw = score_words(self._memory, features, self._order)
        chances = self._calibration.probabilities(InNumpy(), raw, list(range(len(self._order))))
        return np.asarray(chances[:, [self._order.index(word) for word in self._words]])

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __getstate__(self) -> dict[str, Any]:
        """A loaded model cannot be pickled, so the copy loads its own."""
        return {**super().__getstate__(), "_extractor": None}

    def _new_extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.perceiver, self.perceiver_settings or {}, self.device)

    def _perceived(self, photos: list[PhotoRef]) -> Floats:
        if self._space is None:
            raise ValueError("This classifier was fitted on features, so it cannot take photos.")
        self._extractor = self._extractor or self._new_extractor()
        rows = []
        for outcome in self._extractor.extract(photos, self._space):
            if isinstance(outcome, UnreadableObject):  # To skip it would shift the later answers.
                raise outcome
            rows.append(outcome.pooled)
        return np.array(rows)


def _photos(samples: Any) -> list[PhotoRef] | None:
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
    return [PhotoRef(Path(one) if isinstance(one, str | os.PathLike) else one) for one in samples]
