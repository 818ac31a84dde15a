"""The tables of scores: the paper's tables 2 to 5, and its figure 7."""

from collections.abc import Iterator, Sequence
from functools import partial

import attrs

from benchmarks.results import Result
from benchmarks.studies.licon import differences
from benchmarks.studies.licon.box_figures import containment
from benchmarks.studies.licon.experiments import checkpoint_of, is_warm, name_of, place_of
from benchmarks.studies.tables import Column, Table, grid

LANGUAGES = {"en": "English", "zh": "Chinese"}
RIVALS = ("roberta-c", "roberta-d")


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
    paired = _table(results, ("paired", "paired_withheld"))
    yield f"Reading the definition, on {results[0].items['paired']:,} questions a seed:"
    yield paired.markdown({"gain": differences.gain})
    rows = [
        [name, rival, *(differences.lead(ours, theirs, exam) for exam in ("exam", "paired"))]
        for name, ours in paired.rows.items()
        for rival, theirs in paired.rows.items()
        if ours[0].learner == "enc"
        and theirs[0].learner in RIVALS
        and ours[0].perceiver == theirs[0].perceiver
        and is_warm(ours[0]) == is_warm(theirs[0])
    ]
    yield grid(["the lead of", "over", "all", "paired"], rows)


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
        whole = next(iter(table.rows.values()))

        def change(exam: str, runs: Sequence[Result]) -> str:
            return "" if runs[0] is whole[0] else differences.lead(runs, whole, exam)

        changes = {
            "change in all": partial(change, "exam"),
            "change in paired": partial(change, "paired"),
        }
        yield table.markdown({**changes, "inside its parent": containment})


def negation(results: Sequence[Result]) -> Iterator[str]:
    if results:
        yield f"## Negation on {place_of(results[0])} (figure 7)"
        yield attrs.evolve(
            _table(results, ("all", "t1", "t2", "paired")),
            label=lambda result: f"enc, {result.settings['task']['negation']:.0%} negated",
        ).markdown()


def _table(results: Sequence[Result], metrics: Sequence[str]) -> Table:
    several = len({result.perceiver for result in results}) > 1
    return Table(
        results,
        {metric: Column(results[0].task, metric) for metric in metrics},
        label=lambda result: name_of(result) + (f" with {result.perceiver}" if several else ""),
        about={"checkpoint": checkpoint_of, "seeds": lambda runs: str(len(runs))},
        intervals=True,
    )
