"""A rendering process. It reads one batch a line as JSON, writes its files, and answers in a line.

The answer is `null` for success, or else a message for the user.
"""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import cattrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core import ShowtellError, first_line
from core.files import write_whole
from plugins.support.rendering.postprocess import denoise, expose, tint
from plugins.support.rendering.requests import Batch
from plugins.support.rendering.scene import Scene

Pixels = NDArray[np.unsignedinteger]


def render_batch(batch: Batch) -> Iterator[tuple[Path, Pixels]]:
    """Trace the batch, and yield each of its files' pixels."""
    if batch.pictures:
        first = batch.pictures[0]
        scene = Scene(first.pose, batch.resolution)
        tinted = cache(partial(tint, denoise(scene.radiance(first.material), scene.geometry)))
        for picture in batch.pictures:
            yield picture.path, expose(tinted(picture.color), picture.brightness)
    if batch.passes:
        passes = _passes(Scene(batch.passes[0].pose, batch.resolution))
        for request in batch.passes:
            yield request.path, passes[request.kind]


def _passes(scene: Scene) -> dict[str, Pixels]:
    position, on_object = scene.geometry.position, scene.geometry.on_object
    low, high = scene.mesh.vertices.min(axis=0), scene.mesh.vertices.max(axis=0)
    in_box = np.clip((position - low) / (high - low), 0, 1)
    return {
        "depth": np.rint(1000 * np.linalg.norm(position - scene.eye, axis=-1)).astype(np.uint16),
        "normal": np.rint(127.5 * (scene.geometry.normal + 1)).astype(np.uint8),
        "segmentation": on_object[..., 0].astype(np.uint8),
        "object_coordinates": np.rint(255 * in_box * on_object).astype(np.uint8),
    }


def _attempt(request: str) -> str | None:
    try:
        for path, pixels in render_batch(cattrs.structure(json.loads(request), Batch)):
            encoded = io.BytesIO()
            Image.fromarray(pixels).save(encoded, "PNG", compress_level=3)
            write_whole(path, encoded.getvalue())
    except ShowtellError as error:
        return str(error)
    except ImportError as error:
        return (
            f"Rendering needs mitsuba and scikit-image ({first_line(error)}). Install them, or "
            "render on another computer and copy the cache's sola folder."
        )
    return None


def serve() -> None:
    # Native code may print, so the answers get a descriptor of their own.
    answers = os.dup(1)
    os.dup2(2, 1)
    with suppress(BrokenPipeError):
        for request in sys.stdin:
            os.write(answers, f"{json.dumps(_attempt(request))}\n".encode())
