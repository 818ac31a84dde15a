"""An exported model of images, as a Predictor. It holds no labels."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from core import ShowtellError, UnreadableObject, UsageError
from core.types import Pixels
from exports.loader import Model, ModelError
from showtell.words.answers import Answer
from showtell.words.decisions.inspector import Inspected
from showtell.words.inference.predictions import (
    Objects,
    Predictions,
    best_of_families,
    of_raw_scores,
)
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef


class ExportedModel:
    def __init__(self, path: Path, device: str, *, float16: bool = False) -> None:
        with _as_message():
            self._model = model = Model(path, device, float16=float16)
        if model.input != "images":
            raise UsageError(f"{path} takes features. Export it again with --input images.")
        self.words = model.words
        self.listed_under = {w: name for name, words in model.families.items() for w in words}
        self.finds_objects = "found" in model.outputs
        self.gives_boxes = self.finds_objects or "map" in model.outputs
        self._family_of = self.listed_under | json.loads(model.metadata.get("family_of", "{}"))

    def answer(self, photos: Iterable[PhotoRef], extractor: FeatureExtractor) -> Iterator[Answer]:
        for photo in photos:
            try:
                pixels = photo.open()
            except UnreadableObject as error:
                yield Answer(photo.given, error=error.reason)
            else:
                yield self._predictions(pixels).answer(0, photo)

    def _predictions(self, pixels: Pixels) -> Predictions:
        with _as_message():
            outputs, objects = self._model.run([pixels]), None
        size = pixels.shape[1], pixels.shape[0]
        if "present" not in outputs:
            return of_raw_scores(outputs["scores"], self.words, self._family_of)
        if self.finds_objects:
            outputs = {name: values[outputs["found"]] for name, values in outputs.items()}
            found = outputs["found"]
            starts, places = np.array([0, len(found)]), (outputs["boxes"], outputs["objectness"])
            objects = Objects(
                [size], starts, *places, guessed=found, reported=found, certain=~found
            )
        scores = outputs["scores"]
        # Where a model has no `guesses`, its scores show them wherever the family applies.
        best = best_of_families(scores, self.words, self._family_of) & (scores > 0)
        return Predictions(
            words=self.words,
            scores=scores,
            present=outputs["present"],
            unfamiliar=outputs.get("unfamiliar", np.zeros(len(scores), bool)),
            guesses=outputs.get("guesses", best),
            family_of=self._family_of,
            objects=objects,
            inspected=[
                Inspected(heat, float(outputs["anomaly"][0]), size)
                for heat in outputs.get("map", ())
            ],
        )


@contextmanager
def _as_message() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ShowtellError(str(error)) from error
