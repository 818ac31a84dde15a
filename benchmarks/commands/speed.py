"""`speed`: work timed beside its baselines, or at ten times its size."""

import argparse
import json
import os
import pkgutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs

from benchmarks.speed.growth import WORKLOADS, measure
from benchmarks.speed.timing import INSTRUCTIONS, Timing, Track, time_race
from core import UsageError
from core.progress import ConsoleProgress
from core.types import Json
from showtell_lib.commandline import Commands, add_command

GROUPS = {
    "perceive": "benchmarks.speed.races.perceive:races",
    "engines": "benchmarks.speed.races.perceive:engine_races",
    "start": "benchmarks.speed.races.tag:cold_races",
    "tag": "benchmarks.speed.races.tag:races",
    "detect": "benchmarks.speed.races.detect:races",
    "find": "benchmarks.speed.races.find_and_label:find_races",
    "label": "benchmarks.speed.races.find_and_label:label_races",
    "train": "benchmarks.speed.races.train:races",
    "export": "benchmarks.speed.races.export:races",
    "licon": "benchmarks.speed.races.licon:races",
}
"""Functions from a `Track` to `Race`s. They are named, so that `--help` imports none of them."""


def declare(commands: Commands) -> None:
    parser = add_command(commands, "speed", "time the CPU work beside its baselines", _speed)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--only", choices=list(GROUPS), action="append", help="may be repeated")
    what.add_argument(
        "--growth",
        choices=list(WORKLOADS),
        nargs="*",
        help="run these, or all, once at the usual size and once at ten times",
    )
    parser.add_argument(
        "--rounds", type=int, default=5, help="how often each side of a race is timed"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def _speed(options: argparse.Namespace) -> None:
    if options.rounds < 1:
        raise UsageError(f"--rounds cannot be {options.rounds}. Give 1 or more.")
    if options.growth is not None:
        if os.name == "nt":
            raise UsageError("--growth cannot measure memory on Windows. Leave it out.")
        names = dict.fromkeys(options.growth or WORKLOADS)
        grown = [measure(*WORKLOADS[name], ConsoleProgress()) for name in names]
        print(json.dumps(grown, indent=1) if options.json else _growth_table(grown))
    else:
        _race(options)


def _race(options: argparse.Namespace) -> None:
    import torch
    import transformers

    from exports import usable_cores

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    threads, abilities = min(torch.get_num_threads(), usable_cores()), torch.cpu.get_capabilities()
    torch.set_num_threads(threads)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # Our engines and other processes follow it.
    instructions = list(filter(abilities.get, INSTRUCTIONS))
    processor = ", ".join([abilities.get("cpu_name") or abilities["architecture"], *instructions])
    progress, timings = ConsoleProgress(), []
    for name in dict.fromkeys(options.only or GROUPS):
        with tempfile.TemporaryDirectory() as folder:
            track = Track(
                folder=Path(folder), threads=threads, instructions=instructions, progress=progress
            )
            for race in pkgutil.resolve_name(GROUPS[name])(track):
                progress.note(f"Timing {race.work}, against {race.baseline}.")
                timings.append(time_race(race, options.rounds))
    if options.json:
        machine = {"threads": threads, "processor": processor}
        print(json.dumps([{**attrs.asdict(timing), **machine} for timing in timings], indent=1))
    else:
        print(f"{processor}; {threads} thread{'s' * (threads != 1)}\n\n{_table(timings)}")


def _table(timings: Sequence[Timing]) -> str:
    from tabulate import tabulate

    columns = ["work", "baseline", "a second", "baseline's", "ratio", "range", "target"]
    rows = [
        [
            timing.work,
            timing.baseline,
            f"{timing.per_second:,.2f}",
            f"{timing.baseline_per_second:,.2f}",
            f"{timing.ratio:.2f}×",
            f"{timing.lowest:.2f} to {timing.highest:.2f}",
            f"{timing.target:.2g}× {'met' if timing.ratio >= timing.target else 'missed'}"
            if timing.target
            else "",
        ]
        for timing in timings
    ]
    alignment = ["left", "left", *["right"] * 4, "left"]
    return str(tabulate(rows, columns, disable_numparse=True, colalign=alignment))


def _growth_table(grown: Sequence[Json]) -> str:
    from tabulate import tabulate

    def change(pair: tuple[float, float], digits: int) -> str:
        return f"{pair[0]:,.{digits}f} to {pair[1]:,.{digits}f} ({pair[1] / pair[0]:.1f}×)"

    rows = [
        [g["work"], change(g["sizes"], 0), change(g["seconds"], 1), change(g["megabytes"], 0)]
        for g in grown
    ]
    return str(tabulate(rows, ["work", "size", "seconds", "peak MB"], disable_numparse=True))
