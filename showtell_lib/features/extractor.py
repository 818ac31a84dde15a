"""From photos to features in a words file's space."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from core import (
    Context,
    Floats,
    Memory,
    Perceiver,
    Progress,
    RegionPerceiver,
    Registry,
    ShowtellError,
    UnreadableObject,
    UsageError,
    checked,
)
from core.hashing import content_key
from core.perceiver import TextTower, space_difference
from core.settings import Choice, structure, unstructure
from core.types import Device, Json
from showtell_lib.features.cache import FeatureCache, Percept
from showtell_lib.features.inputs import is_features, skip_message
from showtell_lib.features.space import FeatureSpace

DEFAULT_PERCEIVER, OBJECTS_PERCEIVER = "siglip", "owl"
BULK_FLOATS = 2**19
"""The most that a batch of cached features holds."""


class Perceived(NamedTuple):
    photo: Any
    key: str
    features: Floats


Outcome: TypeAlias = Perceived | UnreadableObject


@attrs.define
class FeatureExtractor:
    """Makes perceivers, and keeps them, since a model is slow to load."""

    name: str | None = None
    settings: Json = attrs.field(factory=dict)
    """The user's own. They may change a file's engine, but never its space."""
    device: Device = "auto"
    progress: Progress = attrs.field(factory=Progress)
    _made: dict[str, Perceiver] = attrs.field(factory=dict, init=False)

    def first_choice(self, *, boxes: bool = False) -> Choice:
        """The perceiver for a new file: its own defaults, with no profile's smaller size."""
        default = OBJECTS_PERCEIVER if boxes else DEFAULT_PERCEIVER
        spec = Registry.installed().perceivers.requested(self.name or default)
        if spec.takes not in ("image", "array"):
            raise UsageError(f"{spec.name} perceives {spec.takes}s, not photos. Choose siglip.")
        values = dict(self.settings)
        if isinstance(model := values.get("model"), str) and Path(model).is_dir():
            values["model"] = str(Path(model).resolve())  # The file is used from other folders.
        settings: Any = structure(spec.load().settings_class(), values, spec.name)
        return Choice(spec.name, unstructure(settings))

    def for_features(self) -> "FeatureExtractor":
        """For a new file of arrays, which are the user's own unless a perceiver is named."""
        return self if self.name or self.settings else attrs.evolve(self, name="features")

    def new_space(self, choice: Choice) -> FeatureSpace:
        made = self._perceiver(FeatureSpace(choice, {}, 0))
        return FeatureSpace(choice, dict(made.space), 0, isinstance(made, RegionPerceiver))

    def perceiver(self, space: FeatureSpace) -> Perceiver:
        """The perceiver of a file."""
        if self.name not in (None, space.perceiver.name):
            difference = f"the perceiver was {space.perceiver.name}, now {self.name}"
        else:
            perceiver = self._perceiver(space)
            if not (difference := space_difference(space.space, perceiver.space)):
                return perceiver
        raise ShowtellError(
            f"These words were taught in another feature space ({difference}), and the file was "
            "not changed. Use the perceiver, weights and settings that they were taught with, or "
            "another words file."
        )

    def embeds_text(self, space: FeatureSpace) -> bool:
        return self.perceiver(space).embeds_text

    def embed_text(self, texts: Sequence[str], space: FeatureSpace, instead: str) -> Floats:
        """`instead` ends the message if the perceiver has no text side."""
        tower = self.perceiver(space)
        if not (isinstance(tower, TextTower) and tower.embeds_text):
            raise UsageError(
                f"The perceiver {space.perceiver.name} has no text side here, so a word's name "
                f"means nothing to it. {instead}"
            )
        return checked(tower.embed_text(texts), (len(texts), None), "The text tower")

    def context(self, space: FeatureSpace, memory: Memory, *, text: bool = False) -> Context:
        tower = self.perceiver(space) if text else None
        return Context(
            memory=memory,
            perceiver=space.perceiver,
            space=space.space,
            device=self.device,
            progress=self.progress,
            text=tower if isinstance(tower, TextTower) and tower.embeds_text else None,
        )

    def batches(self, photos: Iterable[Any], space: FeatureSpace) -> Iterator[list[Outcome]]:
        """One outcome for each photo, in order. Features alone load no model.

        While the photos are files that were perceived before, the batches grow.
        """
        if self.name or self.settings:
            self.perceiver(space)
        cache: FeatureCache | None = None
        stream, size, dim = iter(photos), Perceiver.batch_size, space.dim
        while block := list(islice(stream, size)):
            if cache is None and not all(map(_is_ready, block)):
                cache = FeatureCache(self.perceiver(space), space.perceiver.name)
            recalled = cache.recall(block) if cache else [None] * len(block)
            known = [
                one and Perceived(photo, *one) for photo, one in zip(block, recalled, strict=True)
            ]
            step = cache.perceiver.batch_size if cache else len(block)
            bulk = known.count(None) <= len(block) // 8 or all(map(is_features, block))
            grown = min(2 * size, BULK_FLOATS // (dim or BULK_FLOATS)) if bulk else 0
            size = max(grown, step if cache else Perceiver.batch_size)
            start = 0
            for end in _ends(known, step):
                outcomes = _filled(block[start:end], known[start:end], cache)
                start, dim = end, _width(outcomes, dim)
                yield outcomes

    def extract(self, photos: Sequence[Any], space: FeatureSpace) -> list[Outcome]:
        """All the outcomes, with a progress bar."""
        outcomes: list[Outcome] = []
        with self.progress.bar("Perceiving", len(photos), "photos") as advance:
            for batch in self.batches(photos, space):
                outcomes += batch
                advance(len(batch))
        return outcomes

    def readable(self, outcomes: Sequence[Outcome], skipped: list[str]) -> list[Perceived]:
        """The photos that were perceived. Each of the others is named, and added to `skipped`."""
        for outcome in outcomes:
            if isinstance(outcome, UnreadableObject):
                skipped.append(skip_message(outcome))
                self.progress.warn(skipped[-1])
        return [outcome for outcome in outcomes if isinstance(outcome, Perceived)]

    def _perceiver(self, space: FeatureSpace) -> Perceiver:
        choice, catalog = space.perceiver, Registry.installed().perceivers
        revision = space.space.get("revision")
        if (key := repr((choice, revision))) not in self._made:
            spec = catalog.requested(choice.name) if self.name else catalog[choice.name]
            changes = self.settings if space.space else {}
            self._made[key] = spec.restore(
                choice.settings, space.space, changes, device=self.device, progress=self.progress
            )
        return self._made[key]


def stacked(perceived: Sequence[Perceived], dim: int = 0) -> Floats:
    """[photos, dim]. `dim` is needed only where there may be none."""
    rows = [one.features for one in perceived]
    return np.array(rows) if rows else np.empty((0, dim), np.float32)


def _is_ready(photo: Any) -> bool:
    return is_features(photo) or isinstance(photo, UnreadableObject)


def _ends(known: Sequence[Perceived | None], step: int) -> list[int]:
    """Where to cut a block, so that no part has more than `step` photos to perceive."""
    missing = [index for index, one in enumerate(known) if one is None]
    return [*missing[step::step], len(known)]


def _filled(
    photos: Sequence[Any], known: Sequence[Perceived | None], cache: FeatureCache | None
) -> list[Outcome]:
    pairs = list(zip(photos, known, strict=True))
    images = [photo for photo, one in pairs if not (one or _is_ready(photo))]
    percepts = cache.stream(images) if cache else iter(())

    def outcome(photo: Any) -> Outcome:
        if isinstance(photo, UnreadableObject):
            return photo
        if isinstance(one := _as_given(photo) if is_features(photo) else next(percepts), Percept):
            return Perceived(photo, one.key, one.features)
        return UnreadableObject(photo, one.reason)

    return [one or outcome(photo) for photo, one in pairs]


def _width(outcomes: Sequence[Outcome], dim: int) -> int:
    """The length of the features, which must be `dim` unless that is 0."""
    for length in dict.fromkeys(len(o.features) for o in outcomes if isinstance(o, Perceived)):
        if length != (dim := dim or length):
            raise UsageError(
                f"These words take features of length {dim}, not {length}. Get them from `embed`."
            )
    return dim


def _as_given(photo: Any) -> Percept | UnreadableObject:
    if photo.ndim != 1 or not photo.size:
        raise UsageError(
            f"Floats are features, [dim] or [photos, dim], and these have the shape "
            f"{list(photo.shape)}. Pixels are uint8."
        )
    features = photo.astype(np.float32)
    if not np.isfinite(features).all():
        return UnreadableObject(photo, "they hold NaN or infinite values")
    return Percept(content_key(features), features)
