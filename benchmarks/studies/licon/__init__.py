"""The experiments of the Licon paper (Yu et al., 2023)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon import contrasts, corpus, geometry, worked
from benchmarks.studies.licon.runs import NAMES, Runs, name_of
from benchmarks.studies.tables import Column, Table, grid
from benchmarks.sweep import Sweep
from core import Progress

SYNTHETIC = ("licon-a", "licon-i")
LANGUAGES = {"en": "English", "zh": "Chinese"}
RIVALS = ("roberta-c", "roberta-d")


def write_up(swept: Sweep, folder: Path, progress: Progress) -> Iterator[str]:
    runs = Runs(swept)
    seeds = ", ".join(map(str, sorted({result.seed for result in swept.results})))
    yield "# Licon"
    yield (
        f"Percent right on the reconstruction, under the {swept.results[0].profile} profile, with "
        f"seed {seeds}. In brackets are 95% intervals, resampled by concept. `t1` is "
        "classification, and `t2` the other questions. `compose` on Licon-A is a rule solver that "
        "checks the data, and not a learning result. `enc`'s geometry is this project's addition, "
        "and on tables and prose it reads percepts that the baselines don't. The like-for-like "
        "comparison is with `enc` without geometry."
    )
    yield from _data(runs, folder)
    for number, task in enumerate(SYNTHETIC, 2):
        if results := runs.main(task):
            yield f"## {NAMES[task]} (table {number})"
            yield from _synthetic(results, task)
    yield from _prose(runs.main("licon-t"))
    yield from _ablations(runs.ablations())
    yield from _negation(runs.varying("negation", "licon-a"))
    yield from _few_shot(runs, folder)
    yield from _boxes(runs, folder)
    yield from worked.cases(runs, ("enc", *RIVALS))


def _data(runs: Runs, folder: Path) -> Iterator[str]:
    firsts: dict[str, Result] = {}
    for result in (result for task in NAMES for result in runs.main(task)):
        language = result.settings["task"].get("language")
        firsts.setdefault(NAMES[result.task] + (f", {language}" if language else ""), result)
    if data := {name: runs.stages(result) for name, result in firsts.items()}:
        corpus.draw(data, folder / "data.png")
        yield f"## The data (table 1 and figure 5)\n\n{corpus.table(data)}"
        yield "![Reading ease and topics](data.png)"


def _synthetic(results: Sequence[Result], task: str) -> Iterator[str]:
    yield _table(results, task, ("all", "t1", "t2")).markdown()
    if subsets := sorted(name for name in results[0].metrics if name.startswith("all_")):
        yield "`all`, by subset:"
        yield attrs.evolve(_table(results, task, subsets), intervals=False).markdown()
    paired = _table(results, task, ("paired", "paired_withheld"))
    yield f"Reading the definition, on {results[0].items['paired']:,} questions a seed:"
    yield paired.markdown({"gain": contrasts.gain})
    rows = [
        [name, rival, *(contrasts.lead(ours, theirs, exam) for exam in ("exam", "paired"))]
        for name, ours in paired.rows.items()
        for rival, theirs in paired.rows.items()
        if ours[0].learner == "enc"
        and theirs[0].learner in RIVALS
        and ours[0].perceiver == theirs[0].perceiver
    ]
    yield grid(["the lead of", "over", "all", "paired"], rows)


def _prose(results: Sequence[Result]) -> Iterator[str]:
    for code, language in LANGUAGES.items():
        if own := [result for result in results if result.settings["task"]["language"] == code]:
            floors = own[0].metrics
            yield f"## Licon-T in {language} (table 4)"
            yield (
                f"{own[0].items['all']} questions. Chance is {100 * floors['chance']:.1f}, and "
                f"always giving the commonest answer scores {100 * floors['majority']:.1f}."
            )
            yield _table(own, "licon-t", ("all",)).markdown()


def _ablations(results: Sequence[Result]) -> Iterator[str]:
    if results:
        yield f"## Ablations on {_where(results[0])} (table 5)"
        table = _table(results, "licon-a", ("all", "t1", "t2", "paired"))
        yield table.markdown({"inside its parent": _containment})


def _negation(results: Sequence[Result]) -> Iterator[str]:
    if results:
        yield f"## Negation on {_where(results[0])} (figure 7)"
        yield attrs.evolve(
            _table(results, "licon-a", ("all", "t1", "t2", "paired")),
            label=lambda result: f"enc, {result.settings['task']['negation']:.0%} negated",
        ).markdown()


def _few_shot(runs: Runs, folder: Path) -> Iterator[str]:
    for task in SYNTHETIC:
        if not (results := runs.varying("shots", task)):
            continue
        zero = _seeing(runs.main(task), results[0].perceiver)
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
            axes.set(ylim=(0, 100), title=_where(results[0]))
            axes.legend(frameon=False)
        yield f"## Few-shot on {_where(results[0])} (figure 9)"
        row = [
            f"{results[0].learner}, {_checkpoint(results)}",
            *map("{:.1f}".format, means.values()),
        ]
        yield grid(["shots", *map(str, means)], [row])
        yield f"![Few-shot learning](few-shot-{task}.png)"


def _boxes(runs: Runs, folder: Path) -> Iterator[str]:
    if ours := {NAMES[task]: run for task in SYNTHETIC if (run := runs.first(task, "enc"))}:
        geometry.draw_boxes(ours, folder / "boxes.png")
        yield "## Boxes (figure 8)\n\n![Held-out concepts and their parent](boxes.png)"
        rows = [
            [
                name,
                f"{len(inside := geometry.inside(run)):,}",
                _containment([run]),
                _percent(inside),
            ]
            for name, run in ours.items()
        ]
        yield grid(["untrained child and its parent", "pairs", "inside", "dimensions inside"], rows)
    if prose := runs.first("licon-t", "enc"):
        agreement = geometry.draw_topics(prose, folder / "topics.png")
        yield "## Topics (figure 16)\n\n![Terms by topic](topics.png)"
        yield (
            "A validation term's nearest one has the same model-labelled topic "
            + " and ".join(f"{share:.0%} of the time by {by}" for by, share in agreement.items())
            + ". `enc` is told each term's topic, so this shows only that it uses it."
        )


def _table(results: Sequence[Result], task: str, metrics: Sequence[str]) -> Table:
    several = len({result.perceiver for result in results}) > 1
    return Table(
        results,
        {metric: Column(task, metric) for metric in metrics},
        label=lambda result: name_of(result) + (f" with {result.perceiver}" if several else ""),
        about={"checkpoint": _checkpoint},
        intervals=True,
    )


def _checkpoint(runs: Sequence[Result]) -> str:
    settings = runs[0].settings["learner"]
    name = Path(settings.get("model", "none")).name
    return f"{name}, frozen" if settings.get("frozen") else name


def _containment(runs: Sequence[Result]) -> str:
    if not runs[0].settings["learner"]["boxes"]:
        return ""
    return _percent(np.concatenate([geometry.inside(run).all(axis=1) for run in runs]))


def _percent(flags: np.ndarray) -> str:
    return f"{100 * flags.mean():.1f}"


def _seeing(results: Sequence[Result], perceiver: str) -> list[Result]:
    return [result for result in results if result.perceiver == perceiver]


def _on_first(result: Result) -> float:
    return 100 * result.metrics.get("all_1", result.metrics["all"])


def _where(result: Result) -> str:
    subset = result.settings["task"]["subset"]
    return NAMES[result.task] + (f"-{subset}" if subset else "")
