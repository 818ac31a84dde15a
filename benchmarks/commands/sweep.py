"""`sweep`: every cell of a plan."""

import argparse
from pathlib import Path

from benchmarks.cluster import on_ray
from benchmarks.commands.flags import add_out_flag, installed_plugins
from benchmarks.plan import read_plan
from benchmarks.results import Result, distinctions
from benchmarks.sweep import UNFINISHED, Sweep, run_here, sweep
from core import Progress
from core.progress import ConsoleProgress
from showtell_lib.commandline import Commands, add_command


def declare(commands: Commands) -> None:
    parser = add_command(commands, "sweep", "run every cell of a TOML plan", _sweep)
    parser.add_argument("plan", type=Path)
    parser.add_argument(
        "--ray", metavar="local|ADDRESS", help="run the cells on Ray: here, or at HOST:PORT"
    )
    add_out_flag(parser)


def _sweep(options: argparse.Namespace) -> int:
    progress = ConsoleProgress()
    installed_plugins(progress)
    execute = run_here if options.ray is None else on_ray(options.ray)
    swept = sweep(read_plan(options.plan), options.out, progress, execute)
    print(_table(swept))
    return exit_code(swept, options.out, progress)


def exit_code(swept: Sweep, folder: Path, progress: Progress) -> int:
    if swept.failed:
        progress.note(
            f"Failed cells: {len(swept.failed)}. {folder / UNFINISHED} has the reasons, and the "
            "same command tries them again."
        )
    return int(bool(swept.failed))


def _table(swept: Sweep) -> str:
    from tabulate import tabulate

    rows = [
        [r.task, r.learner, r.perceiver, r.seed, f"{100 * r.metrics['all']:.1f}", _note(r, swept)]
        for r in swept.results
    ]
    rows += (
        [cell.job.task, cell.job.learner, cell.job.perceiver, cell.job.seed, cell.status, cell.why]
        for cell in swept.unfinished
    )
    columns = ["task", "learner", "perceiver", "seed", "all %", ""]
    return str(tabulate(rows, columns, disable_numparse=True))


def _note(result: Result, swept: Sweep) -> str:
    peers = [other for other in swept.results if other.task == result.task]
    return " ".join(distinctions(result, peers, list(result.settings)))
