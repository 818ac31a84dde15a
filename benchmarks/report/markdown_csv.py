"""The report as Markdown, to read, and as CSV, to work on."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from tabulate import tabulate

from benchmarks.report.grids import Cell, Figure, Grid, Heading
from benchmarks.report.published_scores import CAUTION, published_for
from core import Progress
from showtell_lib.sources import guarded

LEGEND = (
    "Percent right, as the mean of the seeds, with the mean of their 95% intervals. Nothing but "
    "seeds is averaged: other data, perceivers or settings get a row or a column of their own."
)
PAIRED = (
    "Paired differences in points on the same items, with 95% intervals. p is from a sign-flip "
    "test, and is not corrected for the number of rows."
)
CSV_COLUMNS = (
    "status", "profile", "task", "learner", "metric", "value", "low", "high", "seed_deviation",
    "seeds", "bridge", "perceiver", "data_source", "data_version", "data_fingerprint",
    "task_variant", "learner_variant", "note", "model", "size", "data", "against", "difference",
    "difference_low", "difference_high", "p",
)  # fmt: skip


def percent(fraction: float) -> str:
    return f"{round(100 * fraction, 1) + 0:.1f}"  # Adding 0 turns −0.0 into 0.0.


def span(figure: Figure) -> str:
    return " to ".join(map(percent, figure.interval or ()))


def markdown(grids: Sequence[Grid], _progress: Progress) -> str:
    blocks = ["# showtell report", LEGEND]
    for grid in grids:
        blocks += _profile_blocks(grid)
    if published := published_for(grids):
        rows = [
            [
                own.task,
                own.method,
                ", ".join(f"{m} {p}" for m, p in own.percents.items()),
                own.source,
            ]
            for own in published
        ]
        heads = ["task", "method", "percent", "source"]
        blocks += ["## Published figures, on the original data", CAUTION, _table([heads, *rows])]
    return "\n\n".join(blocks) + "\n"


def _profile_blocks(grid: Grid) -> Iterator[str]:
    yield f"## The {_escaped(grid.profile)} profile"
    rows = [
        [row.label, *(_headline(grid.cells.get((row, column))) for column in grid.columns)]
        for row in grid.rows
    ]
    yield _table([["learner", *map(title, grid.columns)], *rows])
    for column in grid.columns:
        yield f"### {_escaped(title(column))}"
        if grid.measured(column):
            yield _table(column_table(grid, column))
        if rows := paired_table(grid, column):
            yield from (_escaped(PAIRED), _table(rows))
        reasons = [f"{row.label}: {why}" for row, c in grid.within(column) for why in c.reasons]
        if reasons:
            yield "\n".join(f"- {_escaped(reason)}" for reason in reasons)


def column_table(grid: Grid, column: Heading) -> list[list[str]]:
    """Headings, and each measured learner's metrics."""
    metrics = grid.metrics(column)
    rows = [
        [
            row.label + (f", via {cell.bridge}" if cell.bridge else ""),
            str(len(cell.by_seed)),
            *(deviation(cell.figures.get(metric)) for metric in metrics),
        ]
        for row, cell in grid.measured(column)
    ]
    return [["learner", "seeds", *metrics], *rows]


def paired_table(grid: Grid, column: Heading) -> list[list[str]]:
    """Headings, and each learner's paired test; or nothing, if there is none."""
    rows = [
        [row.label, other.label, str(own.seeds), str(own), f"{own.p:.4f}"]
        for row, other, own in grid.differences(column)
    ]
    return rows and [["learner", "against", "seeds", "difference", "p"], *rows]


def title(column: Heading) -> str:
    return ", ".join(filter(None, (column.label, column.setup)))


def _headline(cell: Cell | None) -> str:
    if cell is None or not cell.by_seed:
        return cell.status if cell else "not run"
    figure = cell.figures["all"]
    parts = (
        percent(figure.mean),
        figure.interval and f"({span(figure)})",
        cell.bridge and f"via {cell.bridge}",
        cell.failures and f"({len(cell.failures)} failed)",
    )
    return " ".join(str(part) for part in parts if part)


def deviation(figure: Figure | None) -> str:
    if figure is None:
        return ""
    spread = "" if figure.deviation is None else f" ± {percent(figure.deviation)}"
    return percent(figure.mean) + spread


def _table(rows: Sequence[Sequence[str]]) -> str:
    escaped = [list(map(_escaped, row)) for row in rows]
    return str(tabulate(escaped, "firstrow", "github", disable_numparse=True))


def _escaped(text: str) -> str:
    """An underscore between letters has no meaning in Markdown, and is left readable."""
    special = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", " ".join(text.split()))


def csv_sheet(grids: Sequence[Grid], _progress: Progress) -> str:
    """A line for each metric of each cell, as fractions."""
    # Without the byte-order mark, Excel reads UTF-8 as a local code page.
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.DictWriter(text, CSV_COLUMNS)
    writer.writeheader()
    for line in _lines(grids):
        writer.writerow({name: _csv_cell(value) for name, value in line.items()})
    return text.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    return guarded(value) if isinstance(value, str) else value


def _lines(grids: Sequence[Grid]) -> Iterator[dict[str, object]]:
    for grid in grids:
        for column in grid.columns:
            tests = {
                row: {"against": other.label, "difference": own.mean, "p": own.p}
                | dict(zip(("difference_low", "difference_high"), own.interval or (), strict=False))
                for row, other, own in grid.differences(column)
            }
            for row, cell in grid.within(column):
                fingerprint = column.facts.get("data.fingerprint")
                shared = {
                    "status": cell.status,
                    "profile": grid.profile,
                    "task": column.name,
                    "learner": row.name,
                    "bridge": cell.bridge,
                    "perceiver": column.facts.get("perceiver"),
                    "model": column.facts.get("perceiver.model"),
                    "size": column.facts.get("space.size"),
                    "data": column.data,
                    "data_source": column.facts.get("data.source"),
                    "data_version": column.facts.get("data.version"),
                    # A spreadsheet would read a bare 1234e567 as a number.
                    "data_fingerprint": fingerprint and f"#{fingerprint}",
                    "task_variant": column.note,
                    "learner_variant": row.note,
                    "note": " ".join(cell.reasons),
                }
                if not cell.by_seed:
                    yield shared
                for metric, figure in cell.figures.items():
                    low, high = figure.interval or (None, None)
                    yield shared | {
                        "metric": metric,
                        "value": figure.mean,
                        "low": low,
                        "high": high,
                        "seed_deviation": figure.deviation,
                        "seeds": figure.seeds,
                        **(tests.get(row, {}) if metric == "all" else {}),
                    }
    for own in published_for(grids):
        for metric, value in own.percents.items():
            yield {
                "status": "published",
                "task": own.task,
                "learner": own.method,
                "metric": metric,
                "value": value / 100,
                "data_source": "original",
                "note": own.source,
            }
