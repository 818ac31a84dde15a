"""`report`: a folder of results as one page."""

import argparse
from pathlib import Path

from core.progress import ConsoleProgress
from showtell_lib.commandline import Commands, add_command


def declare(commands: Commands) -> None:
    parser = add_command(commands, "report", "compare a folder's results on one page", _report)
    parser.add_argument("folder", type=Path, metavar="DIR", help="searched recursively")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("report.html"),
        metavar="FILE",
        help="ending in .html, .md, .tex or .csv; default: report.html",
    )
    parser.add_argument(
        "--against", metavar="LEARNER", help="the other side of the paired tests; default: the best"
    )


def _report(options: argparse.Namespace) -> None:
    from benchmarks.report import write_report

    progress = ConsoleProgress()
    write_report(options.folder, options.output, progress, options.against)
    progress.note(f"Wrote {options.output}")
