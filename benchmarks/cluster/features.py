"""Perceiving on the nodes. Files travel as bytes, and their features join the driver's cache."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from more_itertools import chunked

from benchmarks.cluster.connection import Cluster
from core import Floats, Perceiver, Progress, Registry, ShowtellError, UnreadableObject, checked
from core.perceiver import space_difference
from core.settings import Choice
from core.types import Device, Object, Space
from showtell_lib.features.cache import FeatureCache

CPU_CHUNK, GPU_CHUNK = 256, 4096
"""Objects in one task. Ray gives each GPU task a new process, which loads the model again."""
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

    def create(self) -> Perceiver:
        perceiver = _perceiver(self.choice.name, json.dumps(self.choice.settings), self.device)
        if difference := space_difference(self.space, perceiver.space):
            raise ShowtellError(
                f"The nodes have different models for {self.choice.name} "
                f"({difference}). Give them the same files."
            )
        return perceiver


@lru_cache(maxsize=1)
def _perceiver(name: str, settings: str, device: Device) -> Perceiver:
    """A worker keeps its model from one task to the next."""
    spec = Registry.installed().perceivers.requested(name)
    return spec.create(json.loads(settings), device=device)


def describe(choice: Choice, device: Device) -> PerceiverInfo:
    perceiver = _perceiver(choice.name, json.dumps(choice.settings), device)
    return PerceiverInfo(choice, device, dict(perceiver.space), perceiver.engine)


def perceive(info: PerceiverInfo, things: Sequence[Object | _File]) -> Floats:
    perceiver, name = info.create(), info.choice.name
    if perceiver.engine != info.engine:
        raise ShowtellError(
            f"One node runs {name} on {info.engine}, and another on {perceiver.engine}. Choose "
            "one in the plan's perceiver settings."
        )
    with tempfile.TemporaryDirectory() as folder:
        objects: list[Object] = []
        originals: dict[str, Path] = {}
        for number, thing in enumerate(things):
            if isinstance(thing, _File):
                (copy := Path(folder, f"{number}{thing.path.suffix}")).write_bytes(thing.content)
                originals[str(copy)] = thing.path
                objects.append(copy)
            else:
                objects.append(thing)
        try:
            return np.concatenate([
                checked(perceiver.perceive(batch), (len(batch), None), f"The perceiver {name}")
                for batch in chunked(objects, perceiver.batch_size)
            ])  # fmt: skip
        except UnreadableObject as error:
            original = originals.get(str(error.name), error.name)
            raise UnreadableObject(original, error.reason) from error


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

    def _fill(self, objects: Mapping[str, Object]) -> Iterator[dict[str, Floats]]:
        cluster, device = self._cluster, self._info.device
        running: dict[Any, list[str]] = {}

        def collect(leaving: int) -> Iterator[dict[str, Floats]]:
            while len(running) > leaving:
                for done in cluster.finished(list(running), wait=True):
                    fresh = dict(zip(running.pop(done), cluster.outcome(done), strict=True))
                    self.save(fresh)
                    yield fresh

        for chunk in _chunks(objects, GPU_CHUNK if cluster.gives_gpu(device) else CPU_CHUNK):
            task = cluster.submit(device, perceive, self._info, list(chunk.values()))
            running[task] = list(chunk)
            # Only so many files are held in memory as will keep the nodes busy.
            yield from collect(leaving=2 * cluster.slots(device))
        yield from collect(leaving=0)


def _chunks(objects: Mapping[str, Object], most: int) -> Iterator[dict[str, Object | _File]]:
    chunk: dict[str, Object | _File] = {}
    size = 0
    for key, thing in objects.items():
        chunk[key] = packed = _File(thing, thing.read_bytes()) if isinstance(thing, Path) else thing
        size += len(packed.content) if isinstance(packed, _File) else 0
        if len(chunk) == most or size >= MOST_BYTES:
            yield chunk
            chunk, size = {}, 0
    if chunk:
        yield chunk
