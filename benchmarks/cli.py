"""The `python -m benchmarks` command."""

from collections.abc import Sequence

from benchmarks.commands import (
    data,
    imagine_and_edit,
    list_plugins,
    matrix,
    report,
    run,
    speed,
    study,
    sweep,
)
from showtell_lib.commandline import execute, program

DECLARATIONS = (
    run.declare,
    list_plugins.declare,
    sweep.declare,
    study.declare,
    matrix.declare,
    report.declare,
    speed.declare,
    imagine_and_edit.declare,
    data.declare,
)


def main(arguments: Sequence[str] | None = None) -> int:
    summary = "Put learners on tasks, and compare them."
    return execute(program("python -m benchmarks", summary, DECLARATIONS), arguments)
