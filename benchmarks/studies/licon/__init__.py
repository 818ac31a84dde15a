"""The outline of the page on the Licon paper (Yu et al., 2023). Each section has a module."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.studies.licon import (
    box_figures,
    data_statistics,
    few_shot,
    score_tables,
    worked_examples,
)
from benchmarks.studies.licon.experiments import SYNTHETIC, Runs
from benchmarks.sweep import Sweep
from core import Progress


def write_up(swept: Sweep, folder: Path, progress: Progress) -> Iterator[str]:
    runs = Runs(swept)
    yield "# Licon"
    yield (
        f"Percent right on the reconstruction, under the {swept.results[0].profile} profile. "
        "In brackets are 95% intervals, resampled by concept: a score's is the mean of its seeds', "
        "and a lead or a gain pools them. `t1` is "
        "classification, and `t2` the other questions. `compose` on Licon-A is a rule solver that "
        "checks the data, and not a learning result. `enc` is the paper's method. `enc-rules` is "
        "ours, and is handed the parsed rules. A learner marked warm first practised reading on "
        "concepts from Licon-A's own generator."
    )
    yield from data_statistics.section(runs, folder)
    for number, task in enumerate(SYNTHETIC, 2):
        yield from score_tables.synthetic(runs.main(task), number)
    yield from score_tables.prose(runs.main("licon-t"))
    for task in SYNTHETIC:
        yield from score_tables.ablations(runs.ablations(task))
    yield from score_tables.negation(runs.varying("negation", "licon-a"))
    yield from few_shot.section(runs, folder)
    yield from box_figures.section(runs, folder)
    yield from worked_examples.cases(runs, ("enc", *score_tables.RIVALS))
