"""The arguments that the commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from core import ShowtellError, UsageError
from core.settings import parse_assignments
from showtell.commands.printing import one_line
from showtell_lib.commandline import (
    Commands,
    Handler,
    Parser,
    add_command,
    add_device_flag,
    add_set_flag,
)

if TYPE_CHECKING:
    from showtell.vocabulary import Vocabulary

PAGES = (".html", ".htm")


def words_command(
    commands: Commands, name: str, summary: str, handler: Handler, *, perceives: bool = False
) -> Parser:
    """A command whose first argument is the words file."""
    parser = add_command(commands, name, summary, handler)
    parser.add_argument("file", type=Path, metavar="WORDS", help="the words file")
    parser.set_defaults(device="auto", set=[], perceiver=None)
    if perceives:
        add_device_flag(parser)
        add_set_flag(
            parser, f"perceiver.{'size=112' if name in ('teach', 'tell') else 'precision=float32'}"
        )
    return parser


def add_paths(parser: Parser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, or a folder to search")


def add_every_flag(parser: Parser) -> None:
    meaning = "how often a clip is sampled; by default 0.5, and each frame of an animation"
    parser.add_argument("--every", type=float, metavar="SECONDS", help=meaning)


def add_ray_flag(parser: Parser) -> None:
    parser.add_argument("--ray", metavar="local|ADDRESS", help="perceive on a Ray cluster")


def add_html_flag(parser: Parser, shows: str) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help=f"also write a page of {shows}")


def vocabulary(options: argparse.Namespace) -> "Vocabulary":
    from showtell.vocabulary import Vocabulary

    owners = ["perceiver", "learner"] if options.command == "teach" else ["perceiver"]
    return Vocabulary(
        options.file,
        perceiver=options.perceiver,
        perceiver_settings=parse_assignments(options.set, owners)["perceiver"],
        device=options.device,
    )


def saving(change: Callable[["Vocabulary", argparse.Namespace], int | None]) -> Handler:
    """A handler that, on Ctrl-C, says whether its change reached the file."""

    def handler(options: argparse.Namespace) -> int | None:
        words = vocabulary(options)
        try:
            return change(words, options)
        except KeyboardInterrupt:
            if (saved := words._file.saved()) is None:
                message = f"{words.path} was not changed. Run it again to go on."
            else:
                message = f"The change was saved: {one_line(saved)}"
            raise KeyboardInterrupt(f"Interrupted. {message}") from None

    return handler


def check_output(path: Path | None, words: Path | None, *suffixes: str) -> None:
    """A slip in the order of arguments must not write over a photo, a sheet or the words."""
    if path is None:
        return
    if words and path.resolve() == words.resolve():
        raise UsageError(f"{path} is the words file. Name another file to write to.")
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"Cannot write to {path}. End its name in {' or '.join(suffixes)}.")


def no_photos(options: argparse.Namespace) -> ShowtellError:
    return ShowtellError(
        f"There are no readable photos in {', '.join(options.paths)}. Name images, or folders of "
        "JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP files."
    )
