"""A rendering process. It reads one shot a line as JSON, writes its files, and answers in a line.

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
from plugins.rendering.darkroom import denoise, expose, tint
from plugins.rendering.orders import Shot
from plugins.rendering.studio import Studio

Pixels = NDArray[np.unsignedinteger]


def develop(shot: Shot) -> Iterator[tuple[Path, Pixels]]:
    """Trace the shot, and yield each of its files' pixels."""
    if shot.pictures:
        first = shot.pictures[0]
        studio = Studio(first.pose, shot.resolution)
        tinted = cache(partial(tint, denoise(studio.radiance(first.material), studio.geometry)))
        for picture in shot.pictures:
            yield picture.path, expose(tinted(picture.color), picture.brightness)
    if shot.passes:
        passes = _passes(Studio(shot.passes[0].pose, shot.resolution))
        for order in shot.passes:
            yield order.path, passes[order.kind]


def _passes(studio: Studio) -> dict[str, Pixels]:
    position, on_object = studio.geometry.position, studio.geometry.on_object
    low, high = studio.mesh.vertices.min(axis=0), studio.mesh.vertices.max(axis=0)
    in_box = np.clip((position - low) / (high - low), 0, 1)
    return {
        "depth": np.rint(1000 * np.linalg.norm(position - studio.eye, axis=-1)).astype(np.uint16),
        "normal": np.rint(127.5 * (studio.geometry.normal + 1)).astype(np.uint8),
        "segmentation": on_object[..., 0].astype(np.uint8),
        "object_coordinates": np.rint(255 * in_box * on_object).astype(np.uint8),
    }


def _attempt(request: str) -> str | None:
    try:
        for path, pixels in develop(cattrs.structure(json.loads(request), Shot)):
            encoded = io.BytesIO()
            Image.fromarray(pixels).save(encoded, "PNG", compress_level=3)
            write_whole(path, encoded.getvalue())
    except ShowtellError as error:
        return str(error)
    except ImportError as error:
        return f"Rendering needs mitsuba and scikit-image ({first_line(error)}). Install them."
    return None


def serve() -> None:
    # Native code may print, so the answers get a descriptor of their own.
    answers = os.dup(1)
    os.dup2(2, 1)
    with suppress(BrokenPipeError):
        for request in sys.stdin:
            os.write(answers, f"{json.dumps(_attempt(request))}\n".encode())
