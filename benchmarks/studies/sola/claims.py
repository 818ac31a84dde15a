"""The SOLA paper's claims, each as a paired difference."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from benchmarks.differences import lead
from benchmarks.results import Result
from benchmarks.studies.tables import Column, Table, grid

PAPERS = ("comparative",)
TRAINED = ("clip-contrastive", "clip-linear", "clip-multi-attr")
TEXT = ("clip-zero-shot", "clip-text-finetune")
NOVEL, VARIED = Column("sola-nc", "all"), Column("sola-var", "all")
MATERIAL = Column("sola-nc", "material")
NEW, ALL = (Column("sola-continual", "all", {"round2": r}) for r in ("unknown", "everything"))
LOST = Column("sola-continual", "forgetting", {"round2": "unknown"})
IMAGINED, EDITED = Column("sola-compose", "all"), Column("sola-compose", "edit")

CLAIMS = (
    ("leads on novel combinations", PAPERS, NOVEL, TRAINED, NOVEL),
    ("leads on variations", PAPERS, VARIED, TRAINED, VARIED),
    ("leads on material", PAPERS, MATERIAL, TRAINED, MATERIAL),
    ("leads zero-shot", PAPERS, NOVEL, TEXT, NOVEL),
    ("finds shape easier than material", PAPERS, Column("sola-nc", "shape"), PAPERS, MATERIAL),
    *((f"forgets less than {name}", (name,), LOST, PAPERS, LOST) for name in TRAINED),
    ("leads on the new images alone those that see all", PAPERS, NEW, TRAINED, ALL),
    ("gains from seeing all", PAPERS, ALL, PAPERS, NEW),
    ("imagines better", PAPERS, IMAGINED, TEXT, IMAGINED),
    ("edits better", PAPERS, EDITED, TEXT, EDITED),
)
"""A claim holds if the first learner's column is above that of the best of the others."""


def section(results: Sequence[Result]) -> Iterator[str]:
    def best(learners: Collection[str], column: Column) -> tuple[str, list[Result]]:
        rows = Table([r for r in results if r.learner in learners], {"": column}).rows.items()
        return max(
            rows,
            key=lambda row: fmean(run.metrics[column.metric] for run in row[1]),
            default=("", []),
        )

    rows = []
    for claim, learners, column, rivals, other in CLAIMS:
        (name, ours), (rival, theirs) = best(learners, column), best(rivals, other)
        if difference := lead(ours, theirs, column.metric, other.metric):
            rows.append([claim, name, rival, str(difference.seeds), str(difference)])
    if rows:
        yield "## The paper's claims"
        yield grid(["comparative…", "this", "less this", "seeds", "points (95% interval)"], rows)
