"""What every command shares: its parser's manners, its common flags and its exit codes."""

import argparse
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, get_args

from core.errors import ShowtellError, UsageError, unknown_name
from core.types import Device
from showtell_lib.startup import interrupted

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
Handler: TypeAlias = Callable[[argparse.Namespace], int | None]


class Parser(argparse.ArgumentParser):
    """Offers the nearest choice for a misspelled one, and takes no abbreviated flags."""

    commands: Mapping[str, "Parser"]
    """Of a `program`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # An abbreviation that works today could break when a later release adds a flag.
        super().__init__(*arguments, **{"allow_abbrev": False, **options})

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: argparse.Namespace | None = None
    ) -> tuple[argparse.Namespace | None, list[str]]:
        # Left to argparse, a misspelled flag is reported as the right one being absent.
        if self._subparsers is None:
            written = sys.argv[1:] if args is None else args
            for argument in itertools.takewhile(lambda text: text != "--", written):
                flag = argument.partition("=")[0]
                if re.fullmatch(r"--[\w-]+", flag) and flag not in self._option_string_actions:
                    raise unknown_name("flag", flag, self._option_string_actions)
        return super().parse_known_args(args, namespace)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            raise unknown_name(action.dest, str(value), map(str, action.choices))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def add_command(commands: Commands, name: str, summary: str, handler: Handler) -> Parser:
    """A subcommand whose `handler` returns its exit code, or None for 0."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(handler=handler)
    return parser


def add_device_flag(parser: Parser) -> None:
    parser.add_argument(
        "--device", choices=get_args(Device), default="auto", help="auto takes CUDA if it is there"
    )


def add_set_flag(parser: Parser, example: str) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="OWNER.KEY=VALUE",
        help=f"change a setting, as in {example}; may be repeated",
    )


def program(name: str, summary: str, declarations: Iterable[Callable[[Commands], None]]) -> Parser:
    """A parser with the subcommands that `declarations` add."""
    parser = Parser(prog=name, description=summary)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for declare in declarations:
        declare(commands)
    parser.commands = commands.choices
    return parser


def execute(parser: Parser, arguments: Sequence[str] | None = None) -> int:
    """Run a command line and give its exit code. A user's mistake is one message on stderr."""
    try:
        options = parser.parse_args(arguments)
        code: int = options.handler(options) or 0
        sys.stdout.flush()
    except ShowtellError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        return interrupted(interrupt)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        print(f"Error: {error.strerror or error}{where}.", file=sys.stderr)
        return 1
    return code
