"""From photos to percepts in a words file's space."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from core import (
    Context,
    Floats,
    GridPerceiver,
    Memory,
    Perceiver,
    Progress,
    RegionPerceiver,
    Regions,
    Registry,
    ShowtellError,
    UnreadableObject,
    UsageError,
    checked,
)
from core.perceiver import TextTower, space_difference
from core.regions import PackedRegions
from core.settings import Choice, structure, unstructure
from core.types import Device, Json
from showtell_lib.features.cache import Cached, FeatureCache, NoCache
from showtell_lib.features.percepts import Outcome, Percept
from showtell_lib.features.photos import PhotoRef, steadied
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources.clips.sampling import Moment

if TYPE_CHECKING:
    from showtell_lib.features.cluster import Cluster

DEFAULT_PERCEIVER, OBJECTS_PERCEIVER, GRID_PERCEIVER = "siglip", "owl", "patches"
BULK_FLOATS = 2**19
"""The most that a batch of cached features holds."""
BLOCK_BYTES, FRAME_BYTES = 2**27, 2**23
"""The most that a batch's frames hold, and what one counts for that is not yet decoded."""


@attrs.define
class FeatureExtractor:
    """Makes perceivers, and keeps them, since a model is slow to load."""

    name: str | None = None
    settings: Json = attrs.field(factory=dict)
    """The user's own. They may change a file's engine, but never its space."""
    device: Device = "auto"
    progress: Progress = attrs.field(factory=Progress)
    kept_space: FeatureSpace | None = None
    """That of a file which may be undone to nothing, and is then to start from it again."""
    _cache: type[FeatureCache] = FeatureCache
    _made: dict[str, Perceiver] = attrs.field(factory=dict)
    _cluster: "Cluster | None" = None

    def uncached(self) -> "FeatureExtractor":
        """With the same models, for photos that are to be kept nowhere."""
        return attrs.evolve(self, cache=NoCache)

    @contextmanager
    def on_ray(self, address: str | None) -> Iterator[None]:
        """Within the block, photos are perceived on `local` or on a cluster's HOST:PORT, if any."""
        from showtell_lib.features.cluster import connect

        with nullcontext() if address is None else connect(address, self.progress) as self._cluster:
            try:
                yield
            finally:
                self._cluster = None

    def first_choice(self, *, boxes: bool = False, grid: bool = False) -> Choice:
        """The perceiver for a new file: its own defaults, with no profile's smaller size."""
        default = GRID_PERCEIVER if grid else OBJECTS_PERCEIVER if boxes else DEFAULT_PERCEIVER
        spec = Registry.installed().perceivers.requested(self.name or default)
        if spec.takes not in ("image", "array"):
            raise UsageError(f"{spec.name} perceives {spec.takes}s, not photos. Choose siglip.")
        values = dict(self.settings)
        for name in spec.load().folder_settings:  # The file is used from other folders too.
            if isinstance(place := values.get(name), str) and Path(place).is_dir():
                values[name] = str(Path(place).resolve())
        settings: Any = structure(spec.load().settings_class(), values, spec.name)
        return Choice(spec.name, unstructure(settings))

    def for_features(self) -> "FeatureExtractor":
        """For a new file of arrays, which are the user's own unless a perceiver is named."""
        return self if self.name or self.settings else attrs.evolve(self, name="features")

    def new_space(self, choice: Choice) -> FeatureSpace:
        made = self._perceiver(FeatureSpace(choice, {}, 0))
        objects, grid = isinstance(made, RegionPerceiver), isinstance(made, GridPerceiver)
        return FeatureSpace(choice, dict(made.space), 0, objects, grid)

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

    def batches(self, photos: Iterable[PhotoRef], space: FeatureSpace) -> Iterator[list[Outcome]]:
        """One outcome for each photo, in order. Features alone load no model.

        While the photos are files that were perceived before, the batches grow.
        """
        if (self.name or self.settings) and not self._cluster:
            self.perceiver(space)
        wrap, read = (PackedRegions, _regions) if space.has_regions else (None, _whole)
        cache: FeatureCache | None = None
        # An object or a defect may be smaller than any change that `steadied` would notice.
        stream, dim = iter(photos) if space.has_regions else steadied(photos), space.dim
        size = (wrap or Perceiver).batch_size
        while block := _block(stream, size):
            if cache is None and any(map(_needs_model, block)):
                cache = self.cache_of(space)
            contents: list[Any] = [one.content for one in block]
            known = cache.recall(contents) if cache else [None] * len(block)
            step = cache.perceiver.batch_size if cache else size
            start, length = 0, 0
            for end in _ends(known, step):
                outcomes = _filled(block[start:end], known[start:end], cache, read)
                percepts = [one for one in outcomes if isinstance(one, Percept)]
                start, dim = end, _width(percepts, dim)
                length = percepts[0].features.size if percepts else length
                yield outcomes
            bulk = known.count(None) <= len(block) // 8 or cache is None
            size = max(min(2 * size, BULK_FLOATS // length) if bulk and length else 0, step)

    def extract(self, photos: Sequence[PhotoRef], space: FeatureSpace) -> Iterator[Outcome]:
        """The outcomes one by one, with a progress bar."""
        with self.progress.bar("Perceiving", len(photos), "photos") as advance:
            for batch in self.batches(photos, space):
                advance(len(batch))
                yield from batch

    def cache_of(self, space: FeatureSpace) -> FeatureCache:
        if cluster := self._cluster:
            from showtell_lib.features.remote import ClusterCache, describe

            choice = Choice(space.perceiver.name, {**space.perceiver.settings, **self.settings})
            task = cluster.submit(self.device, describe, choice, self.device, space)
            return ClusterCache(cluster, cluster.outcome(task), self.progress)
        own = self.perceiver(space)
        return self._cache(PackedRegions(own) if space.has_regions else own, space.perceiver.name)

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


def _block(photos: Iterator[PhotoRef], size: int) -> list[PhotoRef]:
    """The next `size`, or fewer if they are large frames."""
    block, weight = [], 0
    for photo in islice(photos, size):
        block.append(photo)
        if isinstance(own := photo.content, Moment):
            weight += FRAME_BYTES if own.pixels is None else own.pixels.nbytes
            if weight > BLOCK_BYTES:
                break
    return block


def _subjects(photos: Iterable[PhotoRef]) -> Iterator[Any]:
    """What the perceiver is given."""
    for photo in photos:
        try:
            if isinstance(photo.content, Moment):
                photo.known_key = photo.key
                yield photo.open()
            else:
                yield photo.content
        except (UnreadableObject, OSError):
            photo.problem = "the clip changed while it was read"


def _needs_model(photo: PhotoRef) -> bool:
    return not (photo.is_features or photo.problem)


def _whole(photo: PhotoRef, vector: Floats) -> Percept:
    return Percept(photo, vector[None])


def _regions(photo: PhotoRef, vector: Floats) -> Percept:
    if photo.is_features:
        raise UsageError("These words need photos, and floats are features. Use uint8.")
    regions = Regions.unpack(vector)
    return Percept(photo, regions.features, regions.boxes, regions.size)


def _ends(known: Sequence[Cached | None], step: int) -> list[int]:
    """Where to cut a block, so that no part has more than `step` photos to perceive."""
    missing = [index for index, one in enumerate(known) if one is None]
    return [*missing[step::step], len(known)]


def _filled(
    photos: Sequence[PhotoRef],
    known: Sequence[Cached | None],
    cache: FeatureCache | None,
    read: Callable[[PhotoRef, Floats], Percept],
) -> list[Outcome]:
    pairs = list(zip(photos, known, strict=True))
    missing = [*_subjects(photo for photo, one in pairs if one is None and _needs_model(photo))]
    fresh = cache.stream(missing) if cache else iter(())

    def outcome(photo: PhotoRef) -> Outcome:
        if photo.problem:
            return UnreadableObject(photo, photo.problem)
        if photo.is_features:
            if np.isfinite(vector := _as_features(photo)).all():
                return read(photo, vector)
            return UnreadableObject(photo, "they hold NaN or infinite values")
        if isinstance(one := next(fresh), UnreadableObject):
            return UnreadableObject(photo, one.reason)
        photo.known_key = photo.known_key or one.key
        return read(photo, one.features)

    for photo, one in pairs:
        if one:
            photo.known_key = photo.known_key or one.key
    return [read(photo, one.features) if one else outcome(photo) for photo, one in pairs]


def _width(percepts: Sequence[Percept], dim: int) -> int:
    """The length of the features, which must be `dim` unless that is 0."""
    for length in dict.fromkeys(one.features.shape[1] for one in percepts):
        if length != (dim := dim or length):
            raise UsageError(
                f"These words take features of length {dim}, not {length}. Get them from `embed`."
            )
    return dim


def _as_features(photo: PhotoRef) -> Floats:
    if (vector := np.array(photo.content, np.float32)).ndim != 1 or not vector.size:
        raise UsageError(
            f"Floats are features, [dim] or [photos, dim], and these have the shape "
            f"{list(vector.shape)}. Pixels are uint8."
        )
    return vector
