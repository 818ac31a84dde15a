"""`data`: write a task's generated data to a folder."""

import argparse
from pathlib import Path

from benchmarks.commands.flags import add_profile_flag, installed_plugins
from core import TaskContext, UsageError, WritesData
from core.progress import ConsoleProgress
from core.settings import parse_assignments
from showtell_lib.commandline import Commands, add_command, add_set_flag


def declare(commands: Commands) -> None:
    parser = add_command(commands, "data", "write a task's data in its published layout", _write)
    parser.add_argument("task")
    parser.add_argument("folder", type=Path)
    add_profile_flag(parser)
    add_set_flag(parser, "task.passes=true")


def _write(options: argparse.Namespace) -> None:
    progress = ConsoleProgress()
    settings = parse_assignments(options.set, ["task"])["task"]
    task = installed_plugins(progress).tasks[options.task].create(settings, options.profile)
    if not isinstance(task, WritesData):
        raise UsageError(f"{options.task} has no layout on disk to write.")
    task.write_data(options.folder, TaskContext(progress=progress))
    print(options.folder)
