"""The report as one HTML page, which fetches nothing."""

import base64
import hashlib
import io
import statistics
from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from benchmarks.report.grids import Cell, Grid
from benchmarks.report.learning_curves import learning_curves
from benchmarks.report.markdown_csv import LEGEND, PAIRED, paired_table, percent, span
from benchmarks.report.mistakes import worst_mistakes
from benchmarks.report.published_scores import CAUTION, published_for
from core import Progress, UnreadableObject, read_image

THUMBNAIL_SIDE = 160


def html(grids: Sequence[Grid], progress: Progress) -> str:
    from jinja2 import Environment, StrictUndefined

    style, script, template = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.css", "sorting.js", "page.html")
    )
    unread: list[Path] = []
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": percent, "span": span}
    results = [run for grid in grids for cell in grid.cells.values() for run in cell.results]
    page = environment.from_string(template).render(
        grids=grids,
        results=results,
        published=published_for(grids),
        legend=LEGEND,
        paired=PAIRED,
        paired_table=paired_table,
        caution=CAUTION,
        versions=sorted({f"{k} {v}" for run in results for k, v in run.versions.items()}),
        learning_curves=learning_curves,
        mistakes=partial(worst_mistakes, progress=progress),
        thumbnail=cache(partial(_thumbnail, unread=unread)),
        learning_seconds=_learning_seconds,
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    if unread:
        progress.warn(
            f"Pictures that could not be read: {len(unread):,}, such as {unread[0]}. The page "
            "gives their names. Make the report where the runs were made to see them."
        )
    return page


def _learning_seconds(cell: Cell) -> float | None:
    seconds = [run.seconds["learn"] for run in cell.results if "learn" in run.seconds]
    return statistics.fmean(seconds) if seconds else None


def _thumbnail(path: Path, unread: list[Path]) -> str:
    """A data address, or nothing. Made from the pixels, it carries no EXIF, such as a location."""
    from PIL import Image

    try:
        image = Image.fromarray(read_image(path))
    except UnreadableObject:
        unread.append(path)
        return ""
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(content := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
