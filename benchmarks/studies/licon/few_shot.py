"""What a few questions on a novel concept add: the paper's figure 9."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon.experiments import SYNTHETIC, Runs, checkpoint_of, name_of, place_of
from benchmarks.studies.tables import grid


def section(runs: Runs, folder: Path) -> Iterator[str]:
    for task in SYNTHETIC:
        if not (results := runs.varying("shots", task)):
            continue
        zero = _seeing(runs.references(results), results[0].perceiver)
        scores: dict[int, list[float]] = {}
        for result in [*(r for r in zero if r.learner == results[0].learner), *results]:
            scores.setdefault(result.settings["task"]["shots"], []).append(_on_first(result))
        means = {shots: float(np.mean(own)) for shots, own in sorted(scores.items())}
        with chart(folder / f"few-shot-{task}.png", width=5.5, height=3) as figure:
            axes = figure.subplots()
            axes.plot(list(map(str, means)), list(means.values()), "o-", label=results[0].learner)
            if ours := [
                _on_first(result) for result in zero if name_of(result) == name_of(zero[0])
            ]:
                axes.axhline(float(np.mean(ours)), color="C1", ls="--", label=name_of(zero[0]))
            axes.set(xlabel="questions practised of each novel concept", ylabel="% right")
            axes.set(ylim=(0, 100), title=place_of(results[0]))
            axes.legend(frameon=False)
        yield f"## Few-shot on {place_of(results[0])} (figure 9)"
        row = [
            f"{results[0].learner}, {checkpoint_of(results)}",
            *map("{:.1f}".format, means.values()),
        ]
        yield grid(["shots", *map(str, means)], [row])
        yield f"![Few-shot learning](few-shot-{task}.png)"


def _seeing(results: Sequence[Result], perceiver: str) -> list[Result]:
    return [result for result in results if result.perceiver == perceiver]


def _on_first(result: Result) -> float:
    return 100 * result.metrics.get("all_1", result.metrics["all"])
