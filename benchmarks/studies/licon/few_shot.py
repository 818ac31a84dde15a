"""What a few questions on a novel concept add: the paper's figure 9."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.differences import lead
from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon.experiments import SYNTHETIC, Runs, checkpoint_of, name_of, place_of
from benchmarks.studies.tables import grid


def section(runs: Runs, folder: Path) -> Iterator[str]:
    for task in SYNTHETIC:
        if not (results := runs.varying("shots", task)):
            continue
        zero = _seeing(runs.references(results), results[0].perceiver)
        subset = results[0].settings["task"]["subset"]
        by_shots: dict[int, list[Result]] = {}
        for result in [*(r for r in zero if r.learner == results[0].learner), *results]:
            by_shots.setdefault(result.settings["task"]["shots"], []).append(result)
        means = {shots: _mean(own, subset) for shots, own in sorted(by_shots.items())}
        with chart(folder / f"few-shot-{task}.png", width=5.5, height=3) as figure:
            axes = figure.subplots()
            axes.plot(list(map(str, means)), list(means.values()), "o-", label=results[0].learner)
            if ours := [result for result in zero if name_of(result) == name_of(zero[0])]:
                axes.axhline(_mean(ours, subset), color="C1", ls="--", label=name_of(zero[0]))
            axes.set(xlabel="questions practised of each novel concept", ylabel="% right")
            axes.set(ylim=(0, 100), title=place_of(results[0]))
            axes.legend(frameon=False)
        yield f"## Few-shot on {place_of(results[0])} (figure 9)"
        row = [
            f"{results[0].learner}, {checkpoint_of(results)}",
            *map("{:.1f}".format, means.values()),
        ]
        gains = ["gain"]
        for shots in means:
            none = by_shots.get(0, []) if shots else []
            gain = none and lead(by_shots[shots], none, "all", _metric(none[0], subset))
            gains.append(str(gain or ""))
        yield grid(["shots", *map(str, means)], [row, gains])
        yield f"![Few-shot learning](few-shot-{task}.png)"


def _seeing(results: Sequence[Result], perceiver: str) -> list[Result]:
    return [result for result in results if result.perceiver == perceiver]


def _metric(result: Result, subset: int | None) -> str:
    """A run on every subset has a metric for each."""
    return f"all_{subset}" if f"all_{subset}" in result.metrics else "all"


def _mean(results: Sequence[Result], subset: int | None) -> float:
    return 100 * fmean(result.metrics[_metric(result, subset)] for result in results)
