"""A folder of results as one HTML page, as Markdown, as LaTeX or as CSV.

It may import the modules at the top of `benchmarks`, and none of the folders beside it.
"""

from pathlib import Path

import attrs

from benchmarks.report import page
from benchmarks.report.grids import arrange
from benchmarks.report.latex import latex
from benchmarks.report.markdown_csv import csv_sheet, markdown
from benchmarks.report.outcomes import read_outcomes
from core import Progress, ShowtellError, UsageError, unknown_name
from core.files import check_writable, write_whole

WRITERS = {".html": page.html, ".htm": page.html, ".md": markdown, ".tex": latex, ".csv": csv_sheet}


def write_report(folder: Path, path: Path, progress: Progress, against: str | None = None) -> None:
    """Compare every result under `folder`, in the format that the suffix of `path` names."""
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise UsageError(f"A report cannot be {path.name}. End it in .html, .md, .tex or .csv.")
    if not folder.is_dir():
        raise ShowtellError(f"There is no folder {folder}. Name the one that was given to --out.")
    check_writable(path)
    if not (outcomes := read_outcomes(folder, progress)):
        raise ShowtellError(f"{folder} holds no results. `run` and `sweep` save them, under --out.")
    if against not in (None, *(learners := sorted({own.learner for own in outcomes}))):
        raise unknown_name("learner", str(against), learners)
    grids = [attrs.evolve(grid, against=against) for grid in arrange(outcomes)]
    write_whole(path, write(grids, progress).encode(errors="replace"))
