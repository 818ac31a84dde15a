"""Arranging outcomes as learners × tasks, a grid for each profile. Only seeds are ever averaged."""

import itertools
import json
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import attrs

from benchmarks.differences import Difference, lead
from benchmarks.report.outcomes import Outcome
from benchmarks.results import Result
from core.types import Json

PROFILE_ORDER = {"standard": 0, "paper": 1, "quick": 2}
ALWAYS_SHOWN = ("perceiver", "data.source", "data.version")
CONSEQUENCES = ("space.", "data.fingerprint")
"""Facts that mostly follow from the settings, and so are shown only where nothing else differs."""

_ABSENT = object()


@attrs.frozen
class Figure:
    """One metric over a cell's seeds, as fractions."""

    mean: float
    interval: tuple[float, float] | None
    """The mean of the seeds' 95% intervals."""
    deviation: float | None
    """Between seeds."""
    seeds: int


@attrs.define(eq=False)
class Cell:
    by_seed: dict[int, Result] = attrs.field(factory=dict)
    unfinished: list[Outcome] = attrs.field(factory=list)

    @property
    def results(self) -> list[Result]:
        return [self.by_seed[seed] for seed in sorted(self.by_seed)]

    @property
    def bridge(self) -> str | None:
        return self.results[0].bridge if self.by_seed else None

    @property
    def status(self) -> str:
        if self.by_seed:
            return "measured"
        return "failed" if self.failures else "n/a"

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.unfinished if outcome.status != "n/a"]

    @property
    def reasons(self) -> list[str]:
        return list(
            dict.fromkeys(
                own.why if own.status == "n/a" else f"Seed {own.seed} failed. {own.why}"
                for own in self.unfinished
            )
        )

    @property
    def figures(self) -> dict[str, Figure]:
        names = dict.fromkeys(["all", *(name for run in self.results for name in run.metrics)])
        return {name: self._figure(name) for name in names} if self.by_seed else {}

    def _figure(self, metric: str) -> Figure:
        runs = [run for run in self.results if metric in run.metrics]
        values = [run.metrics[metric] for run in runs]
        interval = None
        if all(metric in run.intervals for run in runs):
            low, high = (statistics.fmean(r.intervals[metric][end] for r in runs) for end in (0, 1))
            interval = low, high
        deviation = statistics.stdev(values) if len(values) > 1 else None
        return Figure(statistics.fmean(values), interval, deviation, len(runs))


@attrs.define(eq=False)
class Heading:
    """A row or a column: a learner or a task, under one set of facts."""

    name: str
    facts: Json
    note: str = ""
    """The facts that tell it from others of its name."""
    data: str = ""
    """The name of a column's own copy of the data."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.note})" if self.note else self.name

    @property
    def setup(self) -> str:
        """A column's perceiver, model, size and data."""
        perceiver, source, version = map(self.facts.get, ALWAYS_SHOWN)
        data = source and f"{source} data" + ("" if version is None else f" v{version}")
        model, size = map(self.facts.get, ("perceiver.model", "space.size"))
        seen = [perceiver, model and f"({model})", size and f"at {size} px"]
        parts = " ".join(str(part) for part in seen if part), self.data, data
        return ", ".join(str(part) for part in parts if part)


@attrs.frozen(eq=False)
class Grid:
    profile: str
    rows: Sequence[Heading]
    columns: Sequence[Heading]
    cells: Mapping[tuple[Heading, Heading], Cell]
    against: str | None = None
    """The learner that the others are tested against. By default, each column's best."""

    def differences(self, column: Heading) -> list[tuple[Heading, Heading, Difference]]:
        """Each row's paired difference in `all` from the reference's best row."""
        measured = self.measured(column)
        found = []
        for other, theirs in [pair for pair in measured if self.against in (None, pair[0].name)][
            :1
        ]:
            asked = {run.seed: run.data.get("fingerprint") for run in theirs.results}
            for row, cell in measured:
                same = [r for r in cell.results if asked.get(r.seed) == r.data.get("fingerprint")]
                if row is not other and (difference := lead(same, theirs.results, "all")):
                    found.append((row, other, difference))
        return found

    def measured(self, column: Heading) -> list[tuple[Heading, Cell]]:
        """A column's cells that have figures, best first."""
        found = [(row, cell) for row, cell in self.within(column) if cell.by_seed]
        return sorted(found, key=lambda pair: -pair[1].figures["all"].mean)

    def best(self, column: Heading) -> float | None:
        """The highest headline of a column in which there is anything to compare."""
        measured = self.measured(column)
        return measured[0][1].figures["all"].mean if len(measured) > 1 else None

    def within(self, column: Heading) -> list[tuple[Heading, Cell]]:
        return [(row, self.cells[row, column]) for row in self.rows if (row, column) in self.cells]

    def metrics(self, column: Heading) -> list[str]:
        return list(dict.fromkeys(m for _, cell in self.measured(column) for m in cell.figures))


def arrange(outcomes: Sequence[Outcome]) -> list[Grid]:
    """`outcomes` has the results first, oldest first, so that a seed's latest run is kept."""
    profiles = sorted({own.profile for own in outcomes}, key=lambda p: (PROFILE_ORDER.get(p, 3), p))
    return [_grid(name, [own for own in outcomes if own.profile == name]) for name in profiles]


def _grid(profile: str, outcomes: Sequence[Outcome]) -> Grid:
    rows: list[Heading] = []
    columns: list[Heading] = []
    cells: dict[tuple[Heading, Heading], Cell] = {}
    for outcome in outcomes:
        exact = outcome.result is not None
        found = _headings(rows, outcome.learner, _method(outcome, outcomes), exact=exact)
        places = list(
            itertools.product(
                found[:1], _headings(columns, outcome.task, outcome.conditions, exact=exact)
            )
        )
        # An unfinished cell has no fingerprint, so it may fit several columns.
        done = any(outcome.seed in cells[place].by_seed for place in places if place in cells)
        if outcome.result:
            path = PurePath(str(outcome.result.data.get("path") or ""))
            places[0][1].data = "/".join(path.parts[-2 if path.suffix else -1 :])
            cells.setdefault(places[0], Cell()).by_seed[outcome.seed] = outcome.result
        elif not done:
            for place in places:
                cells.setdefault(place, Cell()).unfinished.append(outcome)
    return Grid(profile, _labelled(rows), _labelled(columns), cells)


def _method(outcome: Outcome, outcomes: Sequence[Outcome]) -> Json:
    """A row holds a learner's native and bridged cells, unless a bridge was used in two ways."""

    def bridging(own: Outcome) -> Json:
        settings = {name: value for name, value in own.method.items() if name.startswith("bridge.")}
        return {"bridge": own.bridge, **settings}

    if outcome.result is None:
        return outcome.method
    peers = [
        bridging(own)
        for own in outcomes
        if own.result and (own.learner, own.task) == (outcome.learner, outcome.task)
    ]
    learner = {name: value for name, value in outcome.method.items() if name.startswith("learner.")}
    return {**learner, **{name: bridging(outcome).get(name) for name in _differing(peers)}}


def _headings(known: list[Heading], name: str, facts: Json, *, exact: bool) -> list[Heading]:
    """Those that agree with `facts`, or else a new one, which is added to `known`."""

    def agrees(heading: Heading) -> bool:
        if exact:
            return heading.facts == facts
        return all(heading.facts.get(fact, _ABSENT) == value for fact, value in facts.items())

    if not (found := [heading for heading in known if heading.name == name and agrees(heading)]):
        found = [Heading(name, facts)]
        known += found
    return found


def _labelled(headings: Iterable[Heading]) -> list[Heading]:
    ordered = sorted(headings, key=lambda heading: heading.name)
    for heading in ordered:
        peers = [other for other in ordered if other.name == heading.name]
        # Each perceiver has settings of its own, so across perceivers they all differ.
        alike = [other for other in peers if _kind(other) == _kind(heading)]
        differing = _differing([other.facts for other in alike])
        causes = [fact for fact in differing if not fact.startswith(CONSEQUENCES)]
        twins = [
            other.facts
            for other in alike
            if all(other.facts.get(fact) == heading.facts.get(fact) for fact in causes)
        ]
        heading.note = ", ".join(
            f"{fact}={_written(fact, heading.facts[fact])}"
            for fact in (*causes, *_differing(twins))
            if fact in heading.facts
        )
    return ordered


def _kind(heading: Heading) -> list[object]:
    return [heading.facts.get(fact) for fact in ALWAYS_SHOWN]


def _differing(tables: Sequence[Json]) -> list[str]:
    names = dict.fromkeys(name for table in tables for name in table)
    return [
        name
        for name in names
        if any(table.get(name, _ABSENT) != tables[0].get(name, _ABSENT) for table in tables)
    ]


def _written(fact: str, value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:16] if fact == "space.weights" else text
