"""Choosing the fastest engine that keeps a network's features on this processor."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core import Floats, ShowtellError
from core.files import write_whole
from core.types import Pixels
from plugins.perceivers import openvino_engine
from plugins.perceivers.onnx_engine import OnnxEngine
from plugins.perceivers.sample_photos import CHECKING, sample_squares

LOWEST_COSINE = 0.995
"""To float32's features, on every sample photo."""
SMALL = 2**24
"""A network of fewer bytes than this is quick in float32, and stays there."""


class Engine(NamedTuple):
    runtime: str
    precision: str

    def __str__(self) -> str:
        return f"{self.runtime} {self.precision}"


EXACT = Engine("onnxruntime", "float32")

Start = Callable[[Engine], Callable[[Pixels], Floats]]


def remembered(export: OnnxEngine) -> Engine | None:
    """The choice, if it needs no trial."""
    if not openvino_engine.installed():
        return EXACT
    if not export.is_built():
        return None
    if export.disk_size < SMALL:
        return EXACT
    with suppress(OSError):
        noted = _note(export).read_bytes()
        return next((each for each in (*_candidates(), EXACT) if str(each).encode() == noted), None)
    return None


def fastest(export: OnnxEngine, start: Start) -> Engine:
    """The first candidate that stays near float32. Each network and processor is tried once."""
    export.built()
    if known := remembered(export):
        return known
    export.progress.note(f"Finding the fastest engine for {export.name} on this processor.")
    squares = sample_squares(CHECKING, export.size)
    exact = _features(start(EXACT), squares)
    chosen = EXACT
    for engine in _candidates():
        try:
            cosine = lowest_cosine(_features(start(engine), squares), exact)
        except ShowtellError as error:
            if error.__cause__ is None or isinstance(error.__cause__, OSError):
                raise
            export.progress.note(f"Passing over {engine}, which cannot run {export.name}.")
            continue
        if cosine >= LOWEST_COSINE:
            chosen = engine
            break
        export.progress.note(f"Passing over {engine}: its cosine to float32 fell to {cosine:.3f}.")
    write_whole(_note(export), str(chosen).encode())
    return chosen


def lowest_cosine(given: Floats, exact: Floats) -> float:
    lengths = np.linalg.norm(given, axis=1) * np.linalg.norm(exact, axis=1)
    return float(((given * exact).sum(axis=1) / np.maximum(lengths, 1e-30)).min())


def _candidates() -> list[Engine]:
    """Fastest first."""
    return [Engine("openvino", "bfloat16")] if openvino_engine.has_bfloat16() else []


def _features(run: Callable[[Pixels], Floats], squares: Pixels) -> Floats:
    return np.concatenate([run(square[None]) for square in squares])


def _note(export: OnnxEngine) -> Path:
    key = json.dumps([openvino_engine.processor(), _candidates(), LOWEST_COSINE])
    return export.folder / f"choice-{hashlib.sha256(key.encode()).hexdigest()[:16]}.txt"
