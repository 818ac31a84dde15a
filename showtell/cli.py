"""The `showtell` command."""

import atexit
import gc
import io
import pkgutil
import sys
from collections.abc import Sequence

from showtell_lib.startup import NEEDED, launch


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process is ours. Imports make many objects, and little garbage.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    return launch("showtell.cli:_execute", arguments, needs=("benchmarks", *NEEDED))


def _execute(arguments: Sequence[str] | None) -> int:
    # Imported here, so that `launch` hears a Ctrl-C while they load.
    from showtell.commands import cache, edit, explore, export, query, serve, studio, tag
    from showtell_lib.commandline import execute, program

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name is printed as the bytes that it has. On Windows a pipe is not UTF-8 unasked.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    summary = "Teach words from your photos, define others in a sentence, and tag or search."
    declarations = (
        edit.declare,
        tag.declare,
        query.declare,
        explore.declare,
        studio.declare,
        serve.declare,
        cache.declare,
        export.declare,
    )
    parser = program("showtell", summary, declarations)
    # The benchmarks are slow to import, so they wait until a command is none of the above.
    if not parser.commands.keys() & (sys.argv[1:] if arguments is None else arguments)[:1]:
        benchmarks = pkgutil.resolve_name("benchmarks.cli:DECLARATIONS")
        parser = program("showtell", summary, (*declarations, *benchmarks))
    return execute(parser, arguments)
