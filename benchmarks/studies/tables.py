"""Tables and bar charts of results, with seeds pooled."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np
from tabulate import tabulate

from benchmarks.results import Result, distinctions
from core.files import replacing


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


@attrs.frozen
class Table:
    """A row for each learner, with the mean of its seeds in each column."""

    results: Sequence[Result]
    columns: Mapping[str, Column]

    @property
    def rows(self) -> dict[str, list[list[Result]]]:
        """For each learner with any result here, the runs behind each of its cells."""
        by_learner: dict[str, list[Result]] = {}
        shown = [r for r in self.results if any(c.runs([r]) for c in self.columns.values())]
        for result in shown:
            notes = distinctions(result, shown, ("learner", "perceiver"))
            by_learner.setdefault(" ".join([result.learner, *notes]), []).append(result)
        return {
            label: [column.runs(own) for column in self.columns.values()]
            for label, own in by_learner.items()
        }

    def markdown(self) -> str:
        """Percentages ± a deviation: between an exam's runs if it has any, else between seeds."""
        lines = [
            [label, *map(_cell, cells, self.columns.values())] for label, cells in self.rows.items()
        ]
        return str(tabulate(lines, ["learner", *self.columns], "github", disable_numparse=True))

    def chart(self, path: Path, title: str) -> None:
        """Grouped bars, with the seeds' mean 95% intervals."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 3.4), layout="constrained")
        axes = figure.subplots()
        width = 0.84 / len(self.rows)
        for place, (label, cells) in enumerate(self.rows.items()):
            means, lows, highs = np.array(list(map(_bar, cells, self.columns.values()))).T
            left = np.arange(len(self.columns)) - 0.42 + width * (place + 0.5)
            spread = np.abs([means - lows, highs - means])
            axes.bar(left, means, width, yerr=spread, label=label, error_kw={"linewidth": 0.7})
        names = [name.replace(", ", "\n") for name in self.columns]
        axes.set_xticks(range(len(names)), names, fontsize=9)
        axes.set(ylim=(0, 100), ylabel="% right", title=title)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center", frameon=False, fontsize=9)
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=110)


def _cell(runs: Sequence[Result], column: Column) -> str:
    if not runs:
        return "not run"
    values = [100 * run.metrics[column.metric] for run in runs]
    within = [
        100 * run.deviations[column.metric] for run in runs if column.metric in run.deviations
    ]
    if within:
        return f"{np.mean(values):.1f} ± {np.mean(within):.1f}"
    spread = f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
    return f"{np.mean(values):.1f}{spread}"


def _bar(runs: Sequence[Result], column: Column) -> Sequence[float]:
    """The mean, and the interval's two ends, in percent."""
    figures = [[run.metrics[column.metric], *run.intervals[column.metric]] for run in runs]
    return list(100 * np.mean(figures, axis=0)) if figures else [np.nan] * 3
