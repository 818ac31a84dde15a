"""A sheet of the vocabulary's guesses, least sure first, to be corrected and taught back."""

import csv
import itertools
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from core import Progress, UsageError
from core.files import replacing
from showtell_lib.features.extractor import FeatureExtractor, name_of
from showtell_lib.inference.snapshot import Snapshot
from showtell_lib.results import Reviewed
from showtell_lib.sources import NONE
from showtell_lib.sources.cells import guarded
from showtell_lib.sources.sheets import SURENESS
from showtell_lib.training.labels import Labels

UNFAMILIAR_SURENESS = 0.5
"""A photo that no family applies to is as open a question as an even split."""

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")


def review(
    snapshot: Snapshot, photos: Iterable[Any], top: int | None, extractor: FeatureExtractor
) -> Reviewed:
    head = snapshot.head
    rows = []
    skipped: list[str] = []
    for batch in extractor.look(photos, snapshot.settings):
        if not (seen := extractor.readable(batch, skipped)):
            continue
        features = np.stack([one.features for one in seen])
        verdicts = head.verdicts(features, snapshot.raw_scores(features))
        for index, one in enumerate(seen):
            cells, chances = [], []
            for name, verdict in verdicts.items():
                labels, guess = snapshot.ledger[name], None
                if verdict.applies[index, 0]:
                    guess = (*head.families[name].words, NONE)[verdict.chances[index].argmax()]
                    chances.append(verdict.chances[index].max())
                # A guess must not replace what the user said, when the sheet is taught back.
                said = None if one.key in labels.foreign else labels.by_photo.get(one.key, guess)
                cells.append(_cell(labels, said))
            rows.append([one.photo, *cells, float(min(chances, default=UNFAMILIAR_SURENESS))])
    rows.sort(key=lambda row: row[-1])
    return Reviewed(header=["image", *head.families, SURENESS], rows=rows[:top], skipped=skipped)


def _cell(labels: Labels, label: str | None) -> str:
    if label is None:
        return ""
    if labels.kind == "choice":
        return labels.spoken(label)
    return "yes" if label else "no"


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in SHEET_SUFFIXES:
        raise UsageError(f"Cannot write a sheet to {path}. End its name in .csv, .tsv or .xlsx.")


def write_sheet(reviewed: Reviewed, path: Path, progress: Progress) -> None:
    """Paths are written relative to the sheet, as `teach` reads them."""
    folder = path.parent.resolve()
    table = [list(reviewed.header)]
    table += [[_relative(row[0], folder), *row[1:-1], f"{row[-1]:.3f}"] for row in reviewed.rows]
    with replacing(path) as scratch:
        if path.is_file():  # It may hold corrections that were never taught.
            names = (path.with_stem(f"{path.stem}.old{n}") for n in itertools.count(1))
            kept = shutil.copy2(path, next(name for name in names if not name.exists()))
            progress.note(f"The earlier {path} is kept as {kept}.")
        if path.suffix.lower() == ".xlsx":
            _write_workbook(table, scratch)
            return
        # Without the BOM, Excel takes UTF-8 for its own region's encoding.
        with scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
            writer.writerows(map(guarded, row) for row in table)


def _relative(photo: Any, folder: Path) -> str:
    if not isinstance(photo, Path):
        return name_of(photo)
    absolute = photo.parent.resolve() / photo.name
    try:
        return Path(os.path.relpath(absolute, folder)).as_posix()
    except ValueError:  # It is on another drive.
        return str(absolute)


def _write_workbook(table: list[list[str]], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    tab = book.create_sheet("review")
    tab.freeze_panes = "A2"
    for row in table:
        cells = [WriteOnlyCell(tab, re.sub("[\x00-\x1f\ud800-\udfff]", "?", text)) for text in row]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"  # Never a formula, a number or a date.
        tab.append(cells)
    book.save(path)
