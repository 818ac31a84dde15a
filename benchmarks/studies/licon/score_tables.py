"""The tables of scores: the paper's tables 2 to 5, and its figure 7."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import attrs

from benchmarks.differences import lead
from benchmarks.results import Result
from benchmarks.studies.licon.box_figures import containment
from benchmarks.studies.licon.experiments import checkpoint_of, name_of, place_of
from benchmarks.studies.tables import Column, Table, grid

LANGUAGES = {"en": "English", "zh": "Chinese"}
RIVALS = ("roberta-c", "roberta-d")
ENCS = ("enc", "enc-rules")
READING = ("paired", "paired_withheld", "paired_reworded", "paired_reshaped")


def synthetic(results: Sequence[Result], number: int) -> Iterator[str]:
    """Runs on one subset alone get tables of their own."""
    for place in dict.fromkeys(map(place_of, results)):
        yield f"## {place} (table {number})"
        yield from _compared([result for result in results if place_of(result) == place])


def _compared(results: Sequence[Result]) -> Iterator[str]:
    yield _table(results, ("all", "t1", "t2")).markdown()
    if subsets := sorted(name for name in results[0].metrics if name.startswith("all_")):
        yield "`all`, by subset:"
        yield attrs.evolve(_table(results, subsets), intervals=False).markdown()
    paired = _table(results, [metric for metric in READING if metric in results[0].metrics])
    yield f"Reading the definition, on {results[0].items['paired']:,} questions a seed:"
    yield paired.markdown({"gain": lambda runs: _lead(runs, runs, "paired", "paired_withheld")})
    rows = [
        [name, rival, *(_lead(ours, theirs, metric) for metric in ("all", "t1", "t2", "paired"))]
        for name, ours in paired.rows.items()
        for rival, theirs in paired.rows.items()
        if ours[0].learner in ENCS
        and (theirs[0].learner in RIVALS or (ours[0].learner, theirs[0].learner) == ENCS[::-1])
        and ours[0].perceiver == theirs[0].perceiver
    ]
    yield grid(["the lead of", "over", "all", "t1", "t2", "paired"], rows)


def prose(results: Sequence[Result]) -> Iterator[str]:
    for code, language in LANGUAGES.items():
        if own := [result for result in results if result.settings["task"]["language"] == code]:
            baselines = own[0].metrics
            yield f"## Licon-T in {language} (table 4)"
            yield (
                f"{own[0].items['all']} questions. Chance is {100 * baselines['chance']:.1f}, and "
                f"always giving the commonest answer scores {100 * baselines['majority']:.1f}."
            )
            yield _table(own, ("all",)).markdown()


def ablations(results: Sequence[Result]) -> Iterator[str]:
    """Changes are from the first row, which has the parts that the others lack."""
    if results:
        yield f"## Ablations on {place_of(results[0])} (table 5)"
        table = _table(results, ("all", "t1", "t2", "paired"))
        yield _with_changes(table, **{"inside its parent": containment})


def negation(results: Sequence[Result]) -> Iterator[str]:
    if results:
        yield f"## Negation on {place_of(results[0])} (figure 7)"
        yield "Each row has its own concepts, so a change pairs them only by their place."
        yield _with_changes(
            attrs.evolve(
                _table(results, ("all", "t1", "t2", "paired")),
                label=lambda result: f"enc, {result.settings['task']['negation']:.0%} negated",
            )
        )


def _with_changes(table: Table, **more: Callable[[Sequence[Result]], str]) -> str:
    """With each row's paired difference from the first."""
    first = next(iter(table.rows.values()))

    def change(metric: str, runs: Sequence[Result]) -> str:
        return "" if runs[0] is first[0] else _lead(runs, first, metric)

    changes = {f"change in {metric}": partial(change, metric) for metric in ("all", "paired")}
    return table.markdown(changes | more)


def _lead(ours: Sequence[Result], theirs: Sequence[Result], *metrics: str) -> str:
    return str(lead(ours, theirs, *metrics) or "not run")


def _table(results: Sequence[Result], metrics: Sequence[str]) -> Table:
    several = len({result.perceiver for result in results}) > 1
    return Table(
        results,
        {metric: Column(results[0].task, metric) for metric in metrics},
        label=lambda result: name_of(result) + (f" with {result.perceiver}" if several else ""),
        about={"checkpoint": checkpoint_of, "seeds": lambda runs: str(len(runs))},
        intervals=True,
    )
