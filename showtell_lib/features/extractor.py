"""From whatever the user has (paths, folders, PIL images, arrays) to features in a file's space."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from core import Context, Floats, Memory, Perceiver, Progress, Registry, ShowtellError, UsageError
from core.errors import UnreadableObject
from core.hashing import content_key
from core.perceiver import TextTower, space_difference
from core.settings import Choice, structure, unstructure
from core.types import Device, Json
from showtell_lib.decisions.records import Settings
from showtell_lib.features.cache import FeatureCache, Percept, batched
from showtell_lib.sources import find_images

DEFAULT_PERCEIVER = "siglip"


class Seen(NamedTuple):
    photo: Any
    key: str
    features: Floats


def each_photo(photos: Any) -> Iterator[Any]:
    """The photos in one thing or in many, with folders searched as they are reached."""
    if isinstance(photos, str | os.PathLike):
        yield from find_images(Path(photos))
    elif isinstance(photos, np.ndarray):
        several = photos.ndim == (2 if is_features(photos) else 4) or photos.dtype.kind in "OU"
        yield from each_photo(list(photos)) if several else [photos]
    elif isinstance(photos, Iterable) and not isinstance(photos, bytes):
        for item in photos:
            if isinstance(item, float | int):
                raise UsageError("Features must be a NumPy array of floats, not a list.")
            yield from each_photo(item)
    else:
        yield photos


def is_features(photo: Any) -> bool:
    return isinstance(photo, np.ndarray) and photo.dtype.kind == "f"


def name_of(photo: Any) -> str:
    if isinstance(photo, UnreadableObject):
        return str(photo.name)
    if isinstance(photo, Path):
        return str(photo)
    return str(getattr(photo, "filename", "") or ("features" if is_features(photo) else "an image"))


@attrs.define
class FeatureExtractor:
    """Makes perceivers, and keeps them, since a model is slow to load."""

    name: str | None
    settings: Json
    """The user's wishes. They may change a file's engine, but never its space."""
    device: Device
    progress: Progress
    _made: dict[str, Perceiver] = attrs.field(factory=dict, init=False)

    def first_choice(self) -> Choice:
        """The perceiver for a new file: its own defaults, with no profile's smaller size."""
        spec = Registry.installed().perceivers[self.name or DEFAULT_PERCEIVER]
        if spec.takes != "image":
            raise UsageError(f"{spec.name} perceives {spec.takes}s, not photos. Choose siglip.")
        values = dict(self.settings)
        if isinstance(model := values.get("model"), str) and Path(model).is_dir():
            values["model"] = str(Path(model).resolve())  # The file is used from other folders.
        settings: Any = structure(spec.load().settings_class(), values, spec.name)
        return Choice(spec.name, unstructure(settings))

    def perceiver(self, choice: Choice) -> Perceiver:
        if (key := repr(choice)) not in self._made:
            self._made[key] = (
                Registry.installed()
                .perceivers[choice.name]
                .create(choice.settings, device=self.device, progress=self.progress)
            )
        return self._made[key]

    def of(self, settings: Settings) -> Perceiver:
        """The perceiver of a file."""
        stored = settings.perceiver
        if self.name not in (None, stored.name):
            difference = f"the perceiver was {stored.name}, now {self.name}"
        else:
            perceiver = self.perceiver(Choice(stored.name, {**stored.settings, **self.settings}))
            if not (difference := space_difference(settings.space, perceiver.space)):
                return perceiver
        raise ShowtellError(
            f"These words were taught in another feature space ({difference}), and the file was "
            "not changed. Use the perceiver, weights and settings that they were taught with, or "
            "another words file."
        )

    def context(self, settings: Settings, memory: Memory, *, text: bool = False) -> Context:
        tower = self.of(settings) if text else None
        return Context(
            memory=memory,
            perceiver=settings.perceiver,
            space=settings.space,
            device=self.device,
            progress=self.progress,
            text=tower if isinstance(tower, TextTower) else None,
        )

    def look(
        self, photos: Iterable[Any], settings: Settings
    ) -> Iterator[list[Seen | UnreadableObject]]:
        """Batches of outcomes, one for each photo, in order. Features alone load no model."""
        cache, dim = None, settings.dim
        if self.name or self.settings:
            self.of(settings)
        for batch in batched(photos, Perceiver.batch_size):
            ready = [is_features(photo) or isinstance(photo, UnreadableObject) for photo in batch]
            images = [photo for photo, done in zip(batch, ready, strict=True) if not done]
            if images and cache is None:
                cache = FeatureCache(self.of(settings), settings.perceiver.name)
            percepts = cache.stream(images) if cache else iter(())
            outcomes: list[Seen | UnreadableObject] = []
            for photo, done in zip(batch, ready, strict=True):
                outcome = _as_given(photo) if done else next(percepts)
                if isinstance(outcome, UnreadableObject):
                    named = photo.name if isinstance(photo, UnreadableObject) else photo
                    outcomes.append(UnreadableObject(named, outcome.reason))
                    continue
                if len(outcome.features) != (dim := dim or len(outcome.features)):
                    raise UsageError(
                        f"These words take features of length {dim}, not {len(outcome.features)}. "
                        "Get them from `embed`."
                    )
                outcomes.append(Seen(photo, outcome.key, outcome.features))
            yield outcomes

    def look_at_all(self, photos: list[Any], settings: Settings) -> list[Seen | UnreadableObject]:
        outcomes: list[Seen | UnreadableObject] = []
        with self.progress.bar("Looking", len(photos), "photos") as advance:
            for batch in self.look(photos, settings):
                outcomes += batch
                advance(len(batch))
        return outcomes

    def readable(self, outcomes: list[Seen | UnreadableObject], skipped: list[str]) -> list[Seen]:
        """The photos that were seen. Each of the others is named, and added to `skipped`."""
        for outcome in outcomes:
            if isinstance(outcome, UnreadableObject):
                skipped.append(complaint(outcome))
                self.progress.warn(skipped[-1])
        return [outcome for outcome in outcomes if isinstance(outcome, Seen)]


def complaint(error: UnreadableObject, place: str = "") -> str:
    name = error.name if isinstance(error.name, str) else name_of(error.name)
    return f"Skipped {name}{f' ({place})' if place else ''}: {error.reason}."


def _as_given(photo: Any) -> Percept | UnreadableObject:
    if isinstance(photo, UnreadableObject):
        return photo
    if photo.ndim != 1 or not photo.size:
        raise UsageError(
            f"Floats are features, [dim] or [photos, dim], and these have the shape "
            f"{list(photo.shape)}. Pixels are uint8."
        )
    features = photo.astype(np.float32)
    if not np.isfinite(features).all():
        return UnreadableObject(photo, "they hold NaN or infinite values")
    return Percept(content_key(features), features)
