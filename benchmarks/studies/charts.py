"""Saving a study's charts, all in one style."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from core.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def chart(path: Path, width: float = 9, height: float = 3.4) -> Iterator["Figure"]:
    """A figure to draw on, which is then saved whole. Sizes are in inches."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    yield figure
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)
