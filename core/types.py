"""The plain values that cross the contracts."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = [
    "Arrays",
    "Device",
    "Flags",
    "Floats",
    "Ints",
    "Json",
    "Object",
    "Pixels",
    "Profile",
    "Row",
    "Space",
]

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]
Arrays: TypeAlias = Mapping[str, NDArray[Any]]

Json: TypeAlias = Mapping[str, Any]
Row: TypeAlias = Mapping[str, str | int | float]

Object: TypeAlias = Union[Path, "Image", Pixels, str, Row]
"""What a perceiver takes: an image (a file, a PIL image or RGB pixels), a text, or a table row."""

Space: TypeAlias = Mapping[str, str | int | float]
"""All that decides what a feature means: the model, its weights, input size and preprocessing."""

Modality: TypeAlias = Literal["image", "text", "table", "array"]
Device: TypeAlias = Literal["auto", "cpu", "cuda"]
Profile: TypeAlias = Literal["quick", "standard", "paper"]
LessonKind: TypeAlias = Literal["examples", "definitions", "practice"]
Request: TypeAlias = Literal["score", "answer", "imagine", "edit"]
