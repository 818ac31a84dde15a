"""The `python -m benchmarks` command."""

from collections.abc import Sequence

from benchmarks.commands import data, listing, run
from core.commandline import execute, program

DECLARATIONS = (run.declare, listing.declare, data.declare)


def main(arguments: Sequence[str] | None = None) -> int:
    summary = "Put learners on tasks, and compare them."
    return execute(program("python -m benchmarks", summary, DECLARATIONS), arguments)
