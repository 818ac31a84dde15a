"""`study`: a packaged plan, and the tables and figures drawn from its results."""

import argparse
import importlib
from pathlib import Path

from benchmarks import studies
from benchmarks.commands.flags import add_profile_flag, installed_plugins
from benchmarks.commands.sweep import exit_code
from benchmarks.job import check_data
from benchmarks.plan import read_plan
from benchmarks.sweep import sweep
from core.commandline import Commands, add_command
from core.files import write_whole
from core.progress import ConsoleProgress

PLANS = {plan.parent.name: plan for plan in Path(studies.__file__).parent.glob("*/plan.toml")}


def declare(commands: Commands) -> None:
    parser = add_command(commands, "study", "regenerate a paper's tables and figures", _study)
    parser.add_argument("study", choices=sorted(PLANS))
    add_profile_flag(parser)
    parser.add_argument("--data", type=Path, metavar="PATH", help="your own copy of the data")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/STUDY-PROFILE")


def _study(options: argparse.Namespace) -> int:
    progress = ConsoleProgress()
    installed_plugins(progress)
    name, overrides = f"{options.study}-{options.profile}", {"profile": options.profile}
    if options.data:
        check_data(options.data)
        name += f"-{options.data.resolve().name}"
        overrides["data"] = str(options.data.absolute())
    folder = options.out or Path("results", name)
    swept = sweep(read_plan(PLANS[options.study], **overrides), folder, progress)
    if swept.results:
        study = importlib.import_module(f"{studies.__name__}.{options.study}")
        page, path = "", folder / f"study-{options.study}.md"
        # The page is saved as it grows, so that a slow drawing cannot cost it the tables.
        for section in filter(None, study.write_up(swept.results, folder, progress)):
            print(section, end="\n\n", flush=True)
            write_whole(path, (page := f"{page}{section}\n\n").encode())
        progress.note(f"These tables, with their figures, are in {path}.")
    return exit_code(swept, folder, progress)
