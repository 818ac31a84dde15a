"""The report as LaTeX tables, for the package booktabs."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from benchmarks.report.grids import Grid
from benchmarks.report.markdown_csv import PAIRED, column_table, deviation, paired_table, title
from core import Progress

ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a row's end, they would be its options.
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$",
    }
)  # fmt: skip


def latex(grids: Sequence[Grid], _progress: Progress) -> str:
    tables = (table for grid in grids for table in _tables(grid))
    return "\n\n".join([r"% \usepackage{booktabs}", *tables]) + "\n"


def _tables(grid: Grid) -> Iterator[str]:
    columns = [column for column in grid.columns if grid.measured(column)]
    legend = f"Percent right under the {grid.profile} profile, ± the deviation between seeds."
    cells = ([grid.cells.get((row, column)) for column in columns] for row in grid.rows)
    overview = [
        [row.label, *(deviation(cell.figures.get("all")) if cell else "" for cell in own)]
        for row, own in zip(grid.rows, cells, strict=True)
    ]
    if len(columns) > 1:
        yield _table([["learner", *map(title, columns)], *overview], legend)
    for column in columns:
        yield _table(column_table(grid, column), f"{title(column)}. {legend}")
        if rows := paired_table(grid, column):
            yield _table(rows, f"{title(column)}. {PAIRED}")


def _table(rows: Sequence[Sequence[str]], caption: str) -> str:
    escaped = [list(map(_escaped, row)) for row in rows]
    body = str(tabulate(escaped, "firstrow", "latex_raw", disable_numparse=True))
    for rule in ("toprule", "midrule", "bottomrule"):
        body = body.replace(r"\hline", f"\\{rule}", 1)
    return (
        f"\\begin{{table}}\n\\centering\n\\caption{{{_escaped(caption)}}}\n{body}\n\\end{{table}}"
    )


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES)
