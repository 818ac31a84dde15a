"""`studio`, which teaches and checks a words file in the browser."""

import argparse
from pathlib import Path

from showtell.commands.flags import words_command
from showtell.commands.printing import note
from showtell_lib.commandline import Commands

PORT = 8765


def declare(commands: Commands) -> None:
    summary = "look at photos, teach and check words, in the browser"
    parser = words_command(commands, "studio", summary, _studio, perceives=True)
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="an image, or a folder to search"
    )
    meaning = f"0 takes a free one (default: {PORT}, or a free one if that is taken)"
    parser.add_argument("--port", type=int, metavar="N", help=meaning)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--perceiver", metavar="NAME", help="for a new file: siglip, or owl for objects"
    )


def _studio(options: argparse.Namespace) -> None:
    import secrets
    from contextlib import ExitStack

    from core import UsageError
    from core.files import check_writable
    from core.settings import parse_assignments
    from showtell.server import listening
    from showtell.studio.app import create_app
    from showtell.studio.loader import Notes
    from showtell.studio.start_page import in_browser
    from showtell.studio.workspace import Workspace
    from showtell.vocabulary import Vocabulary

    if options.file.is_dir():
        raise UsageError(
            f"{options.file} is a folder. Name a words file first, which may be a new one: "
            f"showtell studio my.words {options.file}"
        )
    if not options.file.exists():
        check_writable(options.file)
    vocabulary = Vocabulary(
        options.file,
        perceiver=options.perceiver,
        perceiver_settings=parse_assignments(options.set, ["perceiver"])["perceiver"],
        device=options.device,
        progress=(notes := Notes()),
    )
    workspace, token = Workspace(vocabulary, options.paths, notes), secrets.token_urlsafe(24)
    try:
        listener = listening.listen("127.0.0.1", PORT if options.port is None else options.port)
    except listening.PortInUse:
        if options.port is not None:
            raise
        listener = listening.listen("127.0.0.1", 0)  # Its address is new at each start anyway.
    with listener, ExitStack() as until_stopped:
        address = f"{listening.address_of(listener)}/?token={token}"

        def started() -> None:
            note("The studio is at that address. Each change is saved at once. Ctrl-C stops it.")
            if not options.no_browser:
                until_stopped.enter_context(in_browser(address))

        listening.run(create_app(workspace, token, started), listener, address)
