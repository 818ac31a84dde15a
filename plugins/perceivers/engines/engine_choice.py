"""Choosing the fastest engine that keeps a network's features on this processor."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core import Floats
from core.files import write_whole
from core.types import Pixels
from plugins.perceivers.engines import openvino_engine
from plugins.perceivers.engines.onnx_engine import INT8_FORMAT, OnnxEngine
from plugins.perceivers.engines.sample_photos import CHECKING, sample_squares
from plugins.support.cache import json_digest

LOWEST_COSINE = 0.995
"""To float32's features, on every sample photo."""
SMALL = 2**24
"""A network of fewer bytes than this is quick in float32, and stays there."""


class Engine(NamedTuple):
    runtime: str
    precision: str

    def __str__(self) -> str:
        """It keys the feature cache, so it tells one way of quantising from another."""
        version = f" v{INT8_FORMAT}" if self.precision == "int8" else ""
        return f"{self.runtime} {self.precision}{version}"


EXACT = Engine("onnxruntime", "float32")
OPENVINO_INT8, PLAIN_INT8 = Engine("openvino", "int8"), Engine("onnxruntime", "int8")
HALVED = Engine("openvino", "bfloat16")
CHOICES = {str(engine): engine for engine in (OPENVINO_INT8, PLAIN_INT8, HALVED, EXACT)}

Start = Callable[[Engine], Callable[[Pixels], Floats]]


def remembered(export: OnnxEngine) -> Engine | None:
    """The choice, if it needs no trial."""
    if not export.is_built():
        return None
    if export.disk_size < SMALL:
        return EXACT
    with suppress(OSError):
        return CHOICES.get(_note(export).read_text(errors="replace"))
    return None


def fastest(export: OnnxEngine, start: Start, shrunk: bool) -> Engine:
    """The first candidate that stays near float32. Each network and processor is tried once.

    `shrunk` is whether the network sees smaller pictures than it was trained on.
    """
    export.built()
    if known := remembered(export):
        return known
    export.progress.note(f"Finding the fastest engine for {export.name} on this processor.")
    exact, chosen = sample_features(start(EXACT), export.size), EXACT
    for engine in _candidates(export, shrunk):
        try:
            cosine = lowest_cosine(sample_features(start(engine), export.size), exact)
        except openvino_engine.Unsupported:
            export.progress.note(f"Passing over {engine}, which cannot run {export.name}.")
            continue
        if cosine >= LOWEST_COSINE:
            chosen = engine
            break
        export.progress.note(f"Passing over {engine}: its cosine to float32 fell to {cosine:.4f}.")
    export.progress.note(f"{export.name} will run on {chosen}.")
    write_whole(_note(export), str(chosen).encode())
    return chosen


def lowest_cosine(given: Floats, exact: Floats) -> float:
    lengths = np.linalg.norm(given, axis=1) * np.linalg.norm(exact, axis=1)
    return float(((given * exact).sum(axis=1) / np.maximum(lengths, 1e-30)).min())


def sample_features(run: Callable[[Pixels], Floats], size: int) -> Floats:
    """Of photos that int8 was not tuned on."""
    return np.concatenate([run(square[None]) for square in sample_squares(CHECKING, size)])


def quickest_int8() -> Engine:
    fast = openvino_engine.suits() and openvino_engine.has_fast_int8()
    return OPENVINO_INT8 if fast else PLAIN_INT8


def has_bfloat16() -> bool:
    return openvino_engine.suits() and openvino_engine.has_bfloat16()


def _candidates(export: OnnxEngine, shrunk: bool) -> list[Engine]:
    """Fastest first. Timing them here would make the choice depend on what else is running."""
    halved = [HALVED] if has_bfloat16() else []
    # Fewer tokens average out less of int8's rounding, so its slow trial would likely be in vain.
    if (shrunk and halved) or export.is_convolutional():
        return halved
    return [quickest_int8(), *halved]


def _note(export: OnnxEngine) -> Path:
    processor = openvino_engine.processor() if openvino_engine.suits() else []
    key = json_digest([processor, list(CHOICES), LOWEST_COSINE])
    return export.folder / f"choice-{key[:16]}.txt"
