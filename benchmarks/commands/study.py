"""`study`: a packaged sweep, and the tables and figures drawn from its results."""

import argparse
import importlib
import tempfile
from pathlib import Path

import attrs

from benchmarks import studies
from benchmarks.commands import study_flags
from benchmarks.commands.flags import add_profile_flag, installed_plugins
from benchmarks.commands.sweep import exit_code
from benchmarks.job import check_data
from benchmarks.plan import read_plan
from benchmarks.sweep import Cell, sweep
from core import Registry
from core.files import write_whole
from core.progress import ConsoleProgress
from core.types import Profile
from showtell_lib.commandline import Commands, add_command

PLANS = {plan.parent.name: plan for plan in Path(studies.__file__).parent.glob("*/plan.toml")}


def declare(commands: Commands) -> None:
    parser = add_command(commands, "study", "regenerate a study's tables and figures", _study)
    parser.add_argument("study", choices=sorted([*PLANS, "photos", "objects"]))
    add_profile_flag(parser)
    parser.add_argument(
        "--data",
        type=Path,
        action="append",
        metavar="PATH",
        help="your own copy of the data; for photos and objects, once for each subject",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/STUDY-PROFILE")
    study_flags.declare(parser)


def cells_of(study: str, profile: Profile, data: Path | None = None) -> list[Cell]:
    """A profile may have a plan of its own. `data` goes to the tasks that read any."""
    own = PLANS[study].with_stem(f"plan-{profile}")
    tasks = Registry.installed().tasks
    return [
        attrs.evolve(cell, job=attrs.evolve(cell.job, data=data.absolute()))
        if data and tasks[cell.job.task].reads_data
        else cell
        for cell in read_plan(own if own.exists() else PLANS[study], profile=profile)
    ]


def _study(options: argparse.Namespace) -> int:
    progress = ConsoleProgress()
    installed_plugins(progress)
    study_flags.refuse_others(options)
    study = importlib.import_module(f"{studies.__name__}.{options.study}")
    for path in (*(options.data or ()), *(options.strangers or ())):
        check_data(Path(path))
    data = options.data[-1] if options.data and options.study in PLANS else None
    name = f"{options.study}-{options.profile}{f'-{data.resolve().name}' if data else ''}"
    folder = options.out or Path("results", name)
    with tempfile.TemporaryDirectory() as scratch:
        if options.study in PLANS:
            cells = cells_of(options.study, options.profile, data)
        else:
            cells = list(study.trials(study_flags.read(options, folder, Path(scratch))))
        swept = sweep(cells, folder, progress)
    if swept.results:
        page, path = "", folder / f"study-{options.study}.md"
        # The page is saved as it grows, so that a slow drawing cannot cost it the tables.
        for section in filter(None, study.write_up(swept, folder, progress)):
            print(section, end="\n\n", flush=True)
            write_whole(path, (page := f"{page}{section}\n\n").encode())
        progress.note(f"These tables, with their figures, are in {path}.")
    return exit_code(swept, folder, progress)
