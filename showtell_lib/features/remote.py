"""Perceiving on the nodes. Files travel as bytes, and their features join the driver's cache."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import attrs
from more_itertools import chunked

from core import Floats, Perceiver, Progress, Registry, ShowtellError, UnreadableObject
from core.perceiver import space_difference
from core.regions import PackedRegions
from core.settings import Choice
from core.types import Device, Object, Space
from showtell_lib.features.cache import FeatureCache, Perceived, perceive_each
from showtell_lib.features.cluster import Cluster
from showtell_lib.features.space import FeatureSpace

CPU_BATCHES, GPU_BATCHES = 2, 128
"""In one task, at most. Ray gives each GPU task a new process, which loads the model again."""
TASKS_A_SLOT = 4
"""In what is asked for at once. Slots idle while the last of those end."""
MOST_BYTES = 256 * 2**20


@attrs.frozen
class _File:
    path: Path
    content: bytes


@attrs.frozen
class PerceiverInfo:
    """A perceiver, as the first node to make it described it. Every other node must agree."""

    choice: Choice
    device: Device
    space: Space
    engine: str
    regions: bool = False

    def create(self) -> Perceiver:
        perceiver = _made(self.choice, self.device, self.space, self.regions)
        if difference := space_difference(self.space, perceiver.space):
            raise ShowtellError(
                f"The nodes have different models for {self.choice.name} "
                f"({difference}). Give them the same files."
            )
        return perceiver


def _made(choice: Choice, device: Device, stored: Space, regions: bool) -> Perceiver:
    perceiver = _perceiver(choice.name, json.dumps(choice.settings), device, stored.get("revision"))
    return PackedRegions(perceiver) if regions else perceiver


@lru_cache(maxsize=1)
def _perceiver(name: str, settings: str, device: Device, revision: Any) -> Perceiver:
    """A worker keeps its model from one task to the next."""
    spec, stored = Registry.installed().perceivers.requested(name), {"revision": revision}
    return spec.restore(json.loads(settings), stored if revision else {}, device=device)


def describe(choice: Choice, device: Device, words: FeatureSpace | None = None) -> PerceiverInfo:
    """With the space of some `words`, the node's perceiver must be in it."""
    stored, regions = (words.space, words.has_regions) if words else ({}, False)
    if words:
        PerceiverInfo(choice, device, stored, "").create()
    perceiver = _made(choice, device, stored, regions)
    return PerceiverInfo(choice, device, dict(perceiver.space), perceiver.engine, regions)


def perceive(info: PerceiverInfo, things: Sequence[Object | _File]) -> list[Perceived]:
    perceiver, name = info.create(), info.choice.name
    if perceiver.engine != info.engine:
        raise ShowtellError(
            f"One node runs {name} on {info.engine}, and another on {perceiver.engine}. Choose "
            "one with the setting perceiver.precision."
        )
    with tempfile.TemporaryDirectory() as folder:
        objects: list[Object] = []
        for number, thing in enumerate(things):
            if isinstance(thing, _File):
                (copy := Path(folder, f"{number}{thing.path.suffix}")).write_bytes(thing.content)
                objects.append(copy)
            else:
                objects.append(thing)
        batches = chunked(objects, perceiver.batch_size)
        rows = [row for batch in batches for row in perceive_each(perceiver, name, batch)]
    return [
        UnreadableObject(thing.path, row.reason)
        if isinstance(row, UnreadableObject) and isinstance(thing, _File)
        else row
        for thing, row in zip(things, rows, strict=True)
    ]


class _RemotePerceiver(Perceiver):
    """Stands for the nodes' perceiver, so that the driver needs neither its weights nor a GPU."""

    def __init__(self, info: PerceiverInfo, progress: Progress) -> None:
        super().__init__(progress=progress)
        self._info = info

    @property
    def space(self) -> Space:
        return self._info.space

    @property
    def engine(self) -> str:
        return self._info.engine

    def perceive(self, objects: Sequence[Object]) -> Floats:
        raise NotImplementedError("Only the nodes perceive.")


class ClusterCache(FeatureCache):
    """The driver's cache, filled by the nodes. Each chunk is saved as it comes back."""

    def __init__(self, cluster: Cluster, info: PerceiverInfo, progress: Progress) -> None:
        super().__init__(_RemotePerceiver(info, progress), info.choice.name)
        self._cluster, self._info = cluster, info
        batches = GPU_BATCHES if cluster.gives_gpu(info.device) else CPU_BATCHES
        self._chunk = batches * (PackedRegions if info.regions else Perceiver).batch_size
        self.perceiver.batch_size = TASKS_A_SLOT * cluster.slots(info.device) * self._chunk

    def _fill(self, objects: Mapping[str, Object]) -> Iterator[dict[str, Perceived]]:
        cluster, device = self._cluster, self._info.device
        running: dict[Any, list[str]] = {}

        def collect(leaving: int) -> Iterator[dict[str, Perceived]]:
            while len(running) > leaving:
                for done in cluster.finished(list(running), wait=True):
                    yield self._saved(running.pop(done), cluster.outcome(done))

        for chunk in _chunks(objects, min(self._chunk, -(-len(objects) // cluster.slots(device)))):
            task = cluster.submit(device, perceive, self._info, list(chunk.values()))
            running[task] = list(chunk)
            # Only so many files are held in memory as will keep the nodes busy.
            yield from collect(leaving=2 * cluster.slots(device))
        yield from collect(leaving=0)


def _chunks(objects: Mapping[str, Object], most: int) -> Iterator[dict[str, Object | _File]]:
    chunk: dict[str, Object | _File] = {}
    size = 0
    for key, thing in objects.items():
        chunk[key] = packed = _File(thing, _content(thing)) if isinstance(thing, Path) else thing
        size += len(packed.content) if isinstance(packed, _File) else 0
        if len(chunk) == most or size >= MOST_BYTES:
            yield chunk
            chunk, size = {}, 0
    if chunk:
        yield chunk


def _content(path: Path) -> bytes:
    """A file that has just gone is then unreadable, as any other is."""
    try:
        return path.read_bytes()
    except OSError:
        return b""
