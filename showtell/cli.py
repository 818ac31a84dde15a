"""The `showtell` command."""

import io
import pkgutil
import sys
from collections.abc import Sequence

from showtell_lib.startup import NEEDED, launch


def main(arguments: Sequence[str] | None = None) -> int:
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
        *pkgutil.resolve_name("benchmarks.cli:DECLARATIONS"),
    )
    return execute(program("showtell", summary, declarations), arguments)
