"""`cache`, which shows the cache's size and frees it."""

import argparse

from core.files import cache_folder
from core.progress import ConsoleProgress
from showtell.commands.printing import as_json, note, table
from showtell_lib.commandline import Commands, add_command

PARTS = {
    "features": "what was perceived, and which files it came from",
    "engines": "models prepared for this processor",
    "downloads": "files fetched by address, and notes on models",
    "benchmarks": "rendered pictures",
    "reader": "language models' answers",
    "warm-starts": "networks that have practised reading",
}


def declare(commands: Commands) -> None:
    cache = add_command(commands, "cache", "show the cache's size, or make it smaller", _cache)
    cache.add_argument(
        "--prune", action="store_true", help="drop the features of photos that are gone or changed"
    )
    cache.add_argument(
        "--clear",
        nargs="*",
        choices=list(PARTS),
        metavar="PART",
        help=f"empty these parts, or all: {', '.join(PARTS)}",
    )
    cache.add_argument("--json", action="store_true")


def _cache(options: argparse.Namespace) -> None:
    from showtell_lib.features import cleaning

    sizes = before = cleaning.sizes()
    if options.prune or options.clear is not None:
        if options.prune:
            cleaning.prune(ConsoleProgress())
        for part in () if options.clear is None else options.clear or PARTS:
            cleaning.clear(part)
        sizes = cleaning.sizes()
        note(f"Freed {_megabytes(max(sum(before.values()) - sum(sizes.values()), 0))}.")
    if options.json:
        print(
            as_json({"folder": str(cache_folder()), "bytes": sum(sizes.values()), "parts": sizes})
        )
    else:
        rows = [[part, _megabytes(sizes[part]), holds] for part, holds in PARTS.items()]
        print(f"{cache_folder()}: {_megabytes(sum(sizes.values()))}\n")
        print(table(["part", "size", "holds"], rows))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
