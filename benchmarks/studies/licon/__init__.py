"""The experiments of the Licon paper (Yu et al., 2023)."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.results import Result
from benchmarks.studies.licon import corpus, geometry, scores, shots, worked
from benchmarks.studies.licon.runs import NAMES, SYNTHETIC, Runs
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
        "checks the data, and not a learning result. `enc`'s geometry is this project's addition, "
        "and on tables and prose it reads percepts that the baselines don't. The like-for-like "
        "comparison is with `enc` without geometry."
    )
    yield from _data(runs, folder)
    for number, task in enumerate(SYNTHETIC, 2):
        yield from scores.synthetic(runs.main(task), number)
    yield from scores.prose(runs.main("licon-t"))
    yield from scores.ablations(runs.ablations())
    yield from scores.negation(runs.varying("negation", "licon-a"))
    yield from shots.section(runs, folder)
    yield from geometry.section(runs, folder)
    yield from worked.cases(runs, ("enc", *scores.RIVALS))


def _data(runs: Runs, folder: Path) -> Iterator[str]:
    firsts: dict[str, Result] = {}
    for result in (result for task in NAMES for result in runs.main(task)):
        language = result.settings["task"].get("language")
        firsts.setdefault(NAMES[result.task] + (f", {language}" if language else ""), result)
    if data := {name: runs.stages(result) for name, result in firsts.items()}:
        corpus.draw(data, folder / "data.png")
        yield f"## The data (table 1 and figure 5)\n\n{corpus.table(data)}"
        yield "![Reading ease and topics](data.png)"
