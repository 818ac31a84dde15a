"""A folder of results as one HTML page, as Markdown or as CSV.

It may import the modules at the top of `benchmarks`, and none of the folders beside it.
"""

from pathlib import Path

from benchmarks.report import page
from benchmarks.report.grids import arrange
from benchmarks.report.markdown_csv import csv_sheet, markdown
from benchmarks.report.outcomes import read_outcomes
from core import Progress, ShowtellError, UsageError
from core.files import check_writable, write_whole

WRITERS = {".html": page.html, ".htm": page.html, ".md": markdown, ".csv": csv_sheet}


def write_report(folder: Path, path: Path, progress: Progress) -> None:
    """Compare every result under `folder`, in the format that the suffix of `path` names."""
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise UsageError(f"A report cannot be {path.name}. End its name in .html, .md or .csv.")
    if not folder.is_dir():
        raise ShowtellError(f"There is no folder {folder}. Name the one that was given to --out.")
    check_writable(path)
    if not (outcomes := read_outcomes(folder, progress)):
        raise ShowtellError(f"{folder} holds no results. `run` and `sweep` save them, under --out.")
    write_whole(path, write(arrange(outcomes), progress).encode(errors="replace"))
