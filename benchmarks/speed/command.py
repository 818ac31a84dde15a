"""The `speed` command."""

import argparse
import json
import os
import pkgutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from benchmarks.speed.race import Timing, Track, time_race
from core import UsageError
from core.progress import ConsoleProgress
from showtell_lib.commandline import Commands, add_command

if TYPE_CHECKING:
    from benchmarks.speed.growth import Growth

GROUPS = {
    "perceive": "benchmarks.speed.perceiving:races",
    "train": "benchmarks.speed.training:races",
    "export": "benchmarks.speed.exported:races",
    "tag": "benchmarks.speed.tagging:races",
    "licon": "benchmarks.speed.practising:races",
}
"""Functions from a `Track` to `Race`s. They are named, so that `--help` imports none of them."""


def declare(commands: Commands) -> None:
    parser = add_command(commands, "speed", "time the CPU work beside its baselines", _speed)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--only", choices=list(GROUPS), action="append", help="may be repeated")
    what.add_argument(
        "--growth", action="store_true", help="run once at the usual size, and at ten times"
    )
    parser.add_argument(
        "--rounds", type=int, default=5, help="how often each side of a race is timed"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def _speed(options: argparse.Namespace) -> None:
    if options.rounds < 1:
        raise UsageError(f"--rounds cannot be {options.rounds}. Give 1 or more.")
    if options.growth:
        if os.name == "nt":
            raise UsageError("--growth cannot measure memory on Windows. Leave it out.")
        from benchmarks.speed.growth import WORKLOADS, measure

        grown = [measure(workload, ConsoleProgress()) for workload in WORKLOADS]
        records = list(map(attrs.asdict, grown))
        print(json.dumps(records, indent=1) if options.json else _growth_table(grown))
    else:
        _race(options)


def _race(options: argparse.Namespace) -> None:
    import torch

    threads = torch.get_num_threads()
    os.environ["OMP_NUM_THREADS"] = str(threads)  # The onnxruntime sessions follow it.
    progress, timings = ConsoleProgress(), []
    for name in dict.fromkeys(options.only or GROUPS):
        with tempfile.TemporaryDirectory() as folder:
            track = Track(folder=Path(folder), threads=threads, progress=progress)
            for race in pkgutil.resolve_name(GROUPS[name])(track):
                progress.note(f"Timing {race.work}, on {threads} threads.")
                timings.append(time_race(race, options.rounds))
    rows = [{**attrs.asdict(timing), "threads": threads} for timing in timings]
    print(json.dumps(rows, indent=1) if options.json else _table(timings))


def _table(timings: Sequence[Timing]) -> str:
    from tabulate import tabulate

    columns = ["work", "baseline", "a second", "baseline's", "ratio", "range", "target"]
    rows = [
        [
            timing.work,
            timing.baseline,
            f"{timing.per_second:,.1f}",
            f"{timing.baseline_per_second:,.1f}",
            f"{timing.ratio:.2f}×",
            f"{timing.lowest:.2f} to {timing.highest:.2f}",
            f"{timing.target:g}× {'met' if timing.ratio >= timing.target else 'missed'}"
            if timing.target
            else "",
        ]
        for timing in timings
    ]
    alignment = ["left", "left", *["right"] * 4, "left"]
    table: str = tabulate(rows, columns, disable_numparse=True, colalign=alignment)
    return table


def _growth_table(grown: Sequence["Growth"]) -> str:
    from tabulate import tabulate

    def change(pair: tuple[float, float], digits: int) -> str:
        return f"{pair[0]:,.{digits}f} to {pair[1]:,.{digits}f} ({pair[1] / pair[0]:.1f}×)"

    rows = [
        [g.work, change(g.sizes, 0), change(g.seconds, 1), change(g.megabytes, 0)] for g in grown
    ]
    table: str = tabulate(rows, ["work", "size", "seconds", "peak MB"], disable_numparse=True)
    return table
