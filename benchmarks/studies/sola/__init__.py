"""The experiments of the SOLA paper (Bao, Lattimer and Chai, ACL 2023)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.drawing.visualiser import Edit, Visualiser
from benchmarks.results import Result
from benchmarks.studies.sola import claims
from benchmarks.studies.tables import Column, Table
from benchmarks.sweep import Sweep, words_path
from core import Progress
from showtell.words.storage.learners import open_words

FAMILIES = {"colour": "color", "material": "material", "shape": "shape", "all": "all"}
UNKNOWN, EVERYTHING = {"round2": "unknown"}, {"round2": "everything"}

RECOGNITION = {
    f"{exam}, {name}": Column(task, metric)
    for exam, task in (("novel", "sola-nc"), ("variation", "sola-var"))
    for name, metric in FAMILIES.items()
}
FORGETTING = {
    f"{exam}, {name}": Column("sola-continual", f"{prefix}_{metric}", UNKNOWN)
    for exam, prefix in (("novel", "nc"), ("variation", "var"))
    for name, metric in (
        ("known before", "known_before"),
        ("known after", "known_after"),
        ("new", "new"),
    )
}
EFFICIENCY = {
    f"{exam}, {name}": Column("sola-continual", metric, where)
    for exam, metric in (("novel", "all"), ("variation", "var"))
    for name, where in (("unknown alone", UNKNOWN), ("everything", EVERYTHING))
}
LOST = {
    "novel, forgetting": Column("sola-continual", "forgetting", UNKNOWN),
    "variation, forgetting": Column("sola-continual", "var_forgetting", UNKNOWN),
}
IMAGINING = {
    "C+M": Column("sola-compose", "color_material"),
    "C+S": Column("sola-compose", "color_shape"),
    "M+S": Column("sola-compose", "material_shape"),
    "all": Column("sola-compose", "all"),
}
EDITING = {
    name: Column("sola-compose", "edit" if metric == "all" else f"edit_{metric}")
    for name, metric in FAMILIES.items()
}

HELD_OUT_PHRASES = (
    "yellow cone", "purple teapot", "white cylinder", "glass sphere", "red metal torus_knot",
    "aqua rubber spot",
)  # fmt: skip
EDITS = (
    (("red", "plastic", "cone"), "red", "yellow"),
    (("green", "rubber", "torus"), "rubber", "metal"),
    (("purple", "plastic", "gear"), "gear", "teapot"),
    (("blue", "rubber", "suzanne"), "blue", "aqua"),
)
"""Each makes a combination that training never shows."""


def write_up(swept: Sweep, folder: Path, progress: Progress) -> Iterator[str]:
    results = swept.results
    first = results[0]
    source = "the SOLA replica" if first.data["source"] == "replica" else "the data given"
    model = first.settings["perceiver"].get("model", first.perceiver)
    seeds = ", ".join(map(str, sorted({result.seed for result in results})))
    # The charts compare learners on the same features. The tables have every run.
    alike = [result for result in results if result.space == first.space]

    def chart(columns: dict[str, Column], name: str, title: str) -> str:
        if not (table := Table(alike, columns)).rows:
            return ""
        table.chart(folder / f"{name}.png", f"{title}, on {source}")
        return f"![{title}]({name}.png)"

    yield "# SOLA"
    yield (
        f"Percent right on {source}, with {model} at {first.space.get('size')} px, under "
        f"the {first.profile} profile. Each figure is the mean of seeds {seeds}, ± the deviation "
        "between them. The bars carry 95% intervals, resampled by object."
    )
    yield "## Recognition (figure 4)"
    yield Table(results, RECOGNITION).markdown()
    yield chart(RECOGNITION, "recognition", "Words in the top three")
    yield "## Forgetting, after the unknown set alone (figure 6a)"
    yield Table(results, dict(sorted((FORGETTING | LOST).items(), key=_exam))).markdown()
    yield chart(FORGETTING, "forgetting", "All three words, before and after round 2")
    yield "## What round 2 is taught on (figure 6b)"
    yield Table(results, EFFICIENCY).markdown()
    yield chart(EFFICIENCY, "round2", "All three words, after round 2")
    yield "## Imagining (table 2)"
    yield "Here ± is the deviation between the exam's runs. A bridged learner saw the options."
    yield Table(results, IMAGINING).markdown()
    yield "## Editing: the right object is retrieved"
    yield Table(results, EDITING).markdown()
    yield from claims.section(alike)
    yield from _drawings(results, folder, progress)


def _exam(column: tuple[str, Column]) -> str:
    return column[0].partition(",")[0]


def _drawings(results: Sequence[Result], folder: Path, progress: Progress) -> Iterator[str]:
    kept = [path for result in results if (path := words_path(folder, result.job)).exists()]
    if not kept:
        return
    with open_words(kept[0]) as memory:
        visualiser = Visualiser(memory, progress)
        visualiser.imagine(HELD_OUT_PHRASES).save(folder / "imagine.png")
        yield "## Imagined objects (figure 8)\n\n![Imagined objects](imagine.png)"
        starts = [(visualiser.picture(words), minus, plus) for words, minus, plus in EDITS]
        if edits := [Edit(image, minus, plus) for image, minus, plus in starts if image]:
            visualiser.edit(edits).save(folder / "edit.png")
            yield "## Edited objects (figure 9)\n\n![Edited objects](edit.png)"
