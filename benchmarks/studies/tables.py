"""Tables and bar charts of results, with seeds pooled."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs
import numpy as np
from tabulate import tabulate

from benchmarks.results import Result, distinctions
from benchmarks.studies.charts import chart


@attrs.frozen
class Column:
    """One metric of one task, under any task settings that tell its cells from others."""

    task: str
    metric: str
    where: Mapping[str, object] = attrs.field(factory=dict)

    def runs(self, results: Sequence[Result]) -> list[Result]:
        return [
            result
            for result in results
            if result.task == self.task
            and self.metric in result.metrics
            and self.where.items() <= result.settings["task"].items()
        ]


Describe: TypeAlias = Mapping[str, Callable[[Sequence[Result]], str]]
"""Columns of text, each made from all of a row's runs."""


@attrs.frozen
class Table:
    """A row for each learner, with the mean of its seeds in each column."""

    results: Sequence[Result]
    columns: Mapping[str, Column]
    label: Callable[[Result], str] | None = None
    """The row of a result. By default its learner, with the settings that tell it from others."""
    about: Describe = attrs.field(factory=dict)
    intervals: bool = False
    """Show the seeds' mean 95% intervals, in place of deviations."""

    @property
    def rows(self) -> dict[str, list[Result]]:
        rows: dict[str, list[Result]] = {}
        shown = [r for r in self.results if any(c.runs([r]) for c in self.columns.values())]
        for result in shown:
            notes = distinctions(result, shown, ("learner", "perceiver"))
            if result.perceiver != shown[0].perceiver:
                notes.insert(0, f"on {result.perceiver}")
            label = self.label(result) if self.label else " ".join([result.learner, *notes])
            rows.setdefault(label, []).append(result)
        return rows

    def markdown(self, after: Describe | None = None) -> str:
        """Percentages ± a deviation: between an exam's runs if it has any, else between seeds."""
        after = after or {}
        lines = [
            [
                label,
                *(describe(runs) for describe in self.about.values()),
                *(cell(c.runs(runs), c, self.intervals) for c in self.columns.values()),
                *(describe(runs) for describe in after.values()),
            ]
            for label, runs in self.rows.items()
        ]
        return grid(["learner", *self.about, *self.columns, *after], lines)

    def chart(self, path: Path, title: str) -> None:
        """Grouped bars, with the seeds' mean 95% intervals."""
        width = 0.84 / len(self.rows)
        with chart(path) as figure:
            axes = figure.subplots()
            for place, (label, runs) in enumerate(self.rows.items()):
                bars = [bar(column.runs(runs), column) for column in self.columns.values()]
                means, lows, highs = np.array(bars).T
                left = np.arange(len(self.columns)) - 0.42 + width * (place + 0.5)
                spread = np.abs([means - lows, highs - means])
                axes.bar(left, means, width, yerr=spread, label=label, error_kw={"linewidth": 0.7})
            names = [name.replace(", ", "\n") for name in self.columns]
            axes.set_xticks(range(len(names)), names, fontsize=9)
            axes.set(ylim=(0, 100), ylabel="% right", title=title)
            figure.legend(loc="outside right center", frameon=False, fontsize=9)


def grid(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table, or nothing if it has no rows."""
    return str(tabulate(rows, headings, "github", disable_numparse=True)) if rows else ""


def cell(runs: Sequence[Result], column: Column, interval: bool) -> str:
    if not runs:
        return "not run"
    if interval:
        return "{:.1f} ({:.1f}–{:.1f})".format(*bar(runs, column))
    values = [100 * run.metrics[column.metric] for run in runs]
    within = [
        100 * run.deviations[column.metric] for run in runs if column.metric in run.deviations
    ]
    if within:
        return f"{np.mean(values):.1f} ± {np.mean(within):.1f}"
    return spread(values)


def spread(values: Sequence[float]) -> str:
    """The mean ± the deviation, as far as there are values to give them."""
    deviation = f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
    return f"{np.mean(values):.1f}{deviation}" if values else ""


def bar(runs: Sequence[Result], column: Column) -> Sequence[float]:
    """The mean, and the interval's two ends, in percent."""
    figures = [[run.metrics[column.metric], *run.intervals[column.metric]] for run in runs]
    return list(100 * np.mean(figures, axis=0)) if figures else [np.nan] * 3
