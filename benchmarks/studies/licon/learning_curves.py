"""How reading improves with the number of concepts that were practised."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon.experiments import SIZE, name_of, place_of
from benchmarks.studies.tables import Column, bar, cell, grid

METRICS = ("paired", "all")


def section(results: Sequence[Result], folder: Path) -> Iterator[str]:
    if not results:
        return
    runs: dict[str, dict[int, list[Result]]] = {}
    for result in sorted(results, key=lambda result: result.settings["learner"][SIZE]):
        by_size = runs.setdefault(name_of(result).removesuffix(", warm"), {})
        by_size.setdefault(result.settings["learner"][SIZE], []).append(result)
    columns = {metric: Column(results[0].task, metric) for metric in METRICS}
    sizes = sorted({size for by_size in runs.values() for size in by_size})
    with chart(folder / "learning-curves.png") as figure:
        panels = figure.subplots(1, len(METRICS), sharey=True)
        for axes, metric in zip(panels, METRICS, strict=True):
            for name, by_size in runs.items():
                mean, low, high = np.array(
                    [bar(own, columns[metric]) for own in by_size.values()]
                ).T
                axes.plot(list(by_size), mean, "o-", label=name)
                axes.fill_between(list(by_size), low, high, alpha=0.15)
            chance = 50 if metric == "paired" else 100 * results[0].metrics["chance"]
            axes.axhline(chance, color="gray", ls=":", label="guessing")
            axes.set(xscale="log", xlabel="concepts practised in the warm start", title=metric)
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.minorticks_off()
        panels[0].set(ylabel="% right", ylim=(40, 100))
        panels[0].legend(frameon=False, loc="upper left")
    yield f"## Practice on {place_of(results[0])}"
    yield "![Scores against the number of practised concepts](learning-curves.png)"
    rows = [
        [name, f"{size:,}", str(len(own)), *(cell(own, c, True) for c in columns.values())]
        for name, by_size in runs.items()
        for size, own in by_size.items()
    ]
    yield grid(["learner", "concepts", "seeds", *METRICS], rows)
