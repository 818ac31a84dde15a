"""Accuracy against photos a word, from the columns that differ only in `task.shots`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from benchmarks.report.grids import Grid, Heading

SHOTS = "task.shots"


class Curves(NamedTuple):
    column: Heading
    """The first of those that they join."""
    sizes: Sequence[str]
    learners: Mapping[str, Sequence[tuple[int, float]]]
    """Each one's points: a place among the sizes, and the share that is right."""


def learning_curves(grid: Grid) -> Iterator[Curves]:
    def setup(column: Heading) -> str:
        facts = sorted(
            fact for fact in column.facts.items() if fact[0] not in (SHOTS, "task.taught")
        )
        return repr((column.name, facts))

    def shots(column: Heading) -> float:
        return math.inf if column.facts[SHOTS] is None else float(column.facts[SHOTS])

    # `shots` overrides `taught`, and with neither, all the photos are taught.
    sized = [
        column
        for column in grid.columns
        if SHOTS in column.facts
        and (column.facts[SHOTS] is not None or column.facts.get("task.taught") is None)
        and grid.measured(column)
    ]
    for columns in map_reduce(sorted(sized, key=shots), setup).values():
        if len(columns) > 1:
            points: dict[str, list[tuple[int, float]]] = {}
            for place, column in enumerate(columns):
                for row, cell in grid.measured(column):
                    points.setdefault(row.label, []).append((place, cell.figures["all"].mean))
            sizes = [str(column.facts[SHOTS]).replace("None", "all") for column in columns]
            yield Curves(columns[0], sizes, points)
