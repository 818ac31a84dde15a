"""Checking the arrays that plugins return, so that a fault is named where it starts."""

import numpy as np

from core.errors import ShowtellError
from core.types import Flags, Floats


def checked(
    values: object, shape: tuple[int, int | None], who: str, used: Flags | None = None
) -> Floats:
    """`values` as float32, if it has `shape` (None: any width) and is finite where it is `used`."""
    wanted = f"[{shape[0]}, {'dim' if shape[1] is None else shape[1]}]"
    advice = "This is a fault in that plugin: report it to its author."
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiub":
        got = type(values).__name__
        raise ShowtellError(f"{who} returned {got}, not a NumPy array of {wanted}. {advice}")
    if values.ndim != 2 or len(values) != shape[0] or shape[1] not in (None, values.shape[1]):
        raise ShowtellError(f"{who} returned shape {list(values.shape)}, not {wanted}. {advice}")
    floats = values.astype(np.float32, copy=False)
    if not np.isfinite(floats if used is None else floats[used]).all():
        raise ShowtellError(
            f"{who} returned NaN or infinite values. Check its settings, such as a learning rate."
        )
    return floats
