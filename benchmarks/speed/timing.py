"""Timing two ways of doing the same work."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs

from core import Progress

SHORTEST_LAP = 0.2
"""Seconds. Quicker work is repeated to fill a lap."""
INSTRUCTIONS = ("avx2", "avx_vnni", "avx512_f", "avx512_vnni", "avx512_bf16", "amx_int8", "i8mm")
"""Those that decide how fast a network runs, as torch names them."""


@attrs.frozen(kw_only=True)
class Track:
    """What a group of races is given."""

    folder: Path
    """For its files. It is deleted afterwards."""
    threads: int
    """Both sides of every race get this many."""
    instructions: Sequence[str]
    """Those of `INSTRUCTIONS` that the processor has."""
    progress: Progress


@attrs.frozen(kw_only=True)
class Race:
    work: str
    baseline: str
    """What `theirs` is, in words."""
    target: float | None
    """How many times faster `ours` should be, where that is set for this computer."""
    items: int
    """How many rows or photos one call handles."""
    ours: Callable[[], object]
    theirs: Callable[[], object]


@attrs.frozen(kw_only=True)
class Timing:
    work: str
    baseline: str
    target: float | None
    ratio: float
    """The median over the rounds of the baseline's time divided by ours."""
    lowest: float
    highest: float
    per_second: float
    baseline_per_second: float
    rounds: int


def time_race(race: Race, rounds: int, clock: Callable[[], float] = time.perf_counter) -> Timing:
    """The sides take turns, and swap order each round, so that a busy spell slows both."""

    def lap(side: Callable[[], object], calls: int) -> float:
        start = clock()
        for _ in range(calls):
            side()
        return (clock() - start) / calls

    sides = (race.ours, race.theirs)
    calls = []
    for side in sides:
        seconds = lap(side, 1)  # It warms the side up, and is not counted.
        calls.append(1 if seconds >= SHORTEST_LAP else math.ceil(SHORTEST_LAP / lap(side, 1)))
    laps: tuple[list[float], list[float]] = ([], [])
    for number in range(rounds):
        for index in (1, 0) if number % 2 else (0, 1):
            laps[index].append(lap(sides[index], calls[index]))
    ratios = [theirs / ours for ours, theirs in zip(*laps, strict=True)]
    return Timing(
        work=race.work,
        baseline=race.baseline,
        target=race.target,
        ratio=statistics.median(ratios),
        lowest=min(ratios),
        highest=max(ratios),
        per_second=race.items / statistics.median(laps[0]),
        baseline_per_second=race.items / statistics.median(laps[1]),
        rounds=rounds,
    )
