"""The study's tables and its plot, with the draws pooled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.results import Result, load_results
from benchmarks.studies import labelling
from benchmarks.studies.charts import chart
from benchmarks.studies.photos.baselines import LOGISTIC, LOGISTIC_ALL, ZERO_SHOT
from benchmarks.studies.tables import grid, spread
from benchmarks.sweep import Sweep
from core import Progress

PLOT = "photos-accuracy.png"
ACCURACY = "accuracy: all"
TITLES = {
    ACCURACY: "Photos with every word right. One that is called unfamiliar is wrong",
    "accuracy: unfamiliar": "A subject's own photos that are unfamiliar",
    "accuracy: strangers": "Strangers that are unfamiliar, as the mean of the other sets",
    "accuracy: calibration error": "Calibration error",
    "names: all": "Photos with every word right, under names that don't help",
    "together: all": "Photos with every word right, with three subjects in one file",
    "together: strays": "Photos that get another subject's word, with three subjects in one file",
    "recall: all": "Recall, with the threshold set for 0.9",
    "review: all": "Photos with every word right, after the last round of reviewing",
    "library: all": "Photos that are right, with the same photos as the library",
    "library: gain": "Points that the library gains",
    "export: all": "Photos to which an exported model gives the words of `tag`, from features",
    "export-images: all": "Photos to which an exported model gives the words of `tag`, from pixels",
}


class Row(NamedTuple):
    perceiver: str
    method: str
    size: str


Table = dict[Row, dict[str, list[float]]]
"""Each row's draws, by subject."""


def write_up(_swept: Sweep, folder: Path, progress: Progress) -> Iterator[str]:
    """Of all the folder's trials, so that a study with another perceiver adds to the page."""
    tables: dict[str, Table] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for result in (results := load_results(folder, progress)):
        if (measure := result.task.removeprefix("photos-")) not in (result.task, "labelling"):
            for metric, value in result.metrics.items():
                draws = tables[f"{measure}: {metric}"][_row(result)]
                draws[result.data["source"]].append(100 * value)
    yield "# Photos"
    yield "Percent, as the mean of the draws ± their deviation. Photos are counted for each word."
    if ACCURACY in tables:
        _plot(tables[ACCURACY], folder / PLOT)
        yield f"![Accuracy against the number of photos taught]({PLOT})"
    for name in sorted(tables, key=str.casefold):
        yield f"## {TITLES.get(name, name.capitalize())}\n\n{_markdown(tables[name])}"
    yield from labelling.write_up(
        [one for one in results if one.task == "photos-labelling"], folder
    )


def _row(result: Result) -> Row:
    settings = (f"{key}={value}" for key, value in sorted(result.settings["perceiver"].items()))
    ((setting, photos),) = result.settings["task"].items()
    size = "all" if photos is None else f"{photos}{' in all' if setting == 'taught' else ''}"
    return Row(" ".join([result.perceiver, *settings]), result.learner, size)


def _subjects(table: Table) -> list[str]:
    return list(dict.fromkeys(subject for cells in table.values() for subject in cells))


def _order(size: str) -> float:
    return np.inf if size == "all" else int(size.split()[0])


def _mean(cells: dict[str, list[float]], subjects: Sequence[str]) -> float:
    """NaN unless every subject was measured."""
    return float(np.mean([np.mean(cells.get(subject, np.nan)) for subject in subjects]))


def _markdown(table: Table) -> str:
    subjects, perceivers = _subjects(table), list(dict.fromkeys(row.perceiver for row in table))
    lines = []
    for row in sorted(table, key=lambda row: (perceivers.index(row.perceiver), _order(row.size))):
        mean = _mean(table[row], subjects)
        cells = [spread(table[row].get(subject, [])) for subject in subjects]
        lines.append([*row, *cells, "" if np.isnan(mean) else f"{mean:.1f}"])
    return grid(["perceiver", "method", "photos", *subjects, "mean"], lines)


def _plot(table: Table, path: Path) -> None:
    """The first perceiver's learners and baselines, over all subjects and on each."""
    first = next(iter(table)).perceiver
    table = {
        row: table[row] for row in table if row.perceiver == first and row.method != LOGISTIC_ALL
    }
    subjects, sizes = _subjects(table), sorted({row.size for row in table}, key=_order)
    methods = sorted(
        {row.method for row in table}, key=lambda m: (m in (LOGISTIC, ZERO_SHOT), -len(m))
    )
    panels = {f"mean of {len(subjects)} sets": subjects} if len(subjects) > 1 else {}
    panels |= {subject: [subject] for subject in subjects}
    with chart(path, width=max(2.3 * len(panels), 6), height=3.4) as figure:
        each = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, own) in zip(each, panels.items(), strict=True):
            for number, method in enumerate(methods):
                means = [_mean(table.get(Row(first, method, size), {}), own) for size in sizes]
                if method == ZERO_SHOT:
                    axes.axhline(np.fmax.reduce(means), color="0.45", linestyle=":", label=method)
                else:
                    colour = "0.2" if method == LOGISTIC else f"C{number}"
                    width = 2.4 if number == 0 else 1.2
                    axes.plot(
                        means, "o-", color=colour, label=method, linewidth=width, markersize=4
                    )
            axes.set_xticks(range(len(sizes)), sizes)
            axes.set(title=title, xlabel="photos a word", xlim=(-0.3, len(sizes) - 0.7))
            axes.grid(axis="y", color="0.92")
        each[0].set(ylabel="% right", ylim=(None, 100))
        handles, labels = each[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
