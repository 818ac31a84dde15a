"""The taught photos' labels, as a sheet that `teach` reads."""

from collections.abc import Sequence
from pathlib import Path

from core import Progress
from showtell.words.results import TaughtPhoto
from showtell_lib.sources import write_sheet


def write_labels(
    photos: Sequence[TaughtPhoto], families: Sequence[str], path: Path, progress: Progress
) -> None:
    names = list(families)
    rows = [[one.path, *(one.labels.get(name, "") for name in names)] for one in photos]
    if any(one.box for one in photos):
        names += ["x0", "y0", "x1", "y1"]
        rows = [
            [*row, *map(str, one.box)] if one.box else [one.path, *[""] * len(names)]
            for row, one in zip(rows, photos, strict=True)
        ]
    write_sheet(["image", *names], rows, path, progress)
