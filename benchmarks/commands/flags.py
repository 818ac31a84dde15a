"""What several benchmark commands share."""

from pathlib import Path
from typing import get_args

from core import Progress, Registry
from core.types import Profile
from showtell_lib.commandline import Parser


def add_profile_flag(parser: Parser) -> None:
    parser.add_argument(
        "--profile", choices=get_args(Profile), default="standard", help="sets cost, never method"
    )


def add_out_flag(parser: Parser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )


def installed_plugins(progress: Progress) -> Registry:
    """The registry, after a warning for each plugin that could not be used."""
    registry = Registry.installed()
    for problem in registry.problems:
        progress.warn(problem)
    return registry
