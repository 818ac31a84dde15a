"""`serve`, which answers with a file's words over HTTP."""

import argparse
import os
from pathlib import Path

from core import UsageError
from showtell.commands.flags import vocabulary
from showtell_lib.commandline import Commands, add_command, add_device_flag, add_set_flag

TOKEN = "SHOWTELL_TOKEN"
PORT = 8000


def declare(commands: Commands) -> None:
    parser = add_command(
        commands, "serve", "tag images, or find objects in them, over HTTP", _serve
    )
    parser.set_defaults(perceiver=None)
    parser.add_argument(
        "file", type=Path, metavar="WORDS_OR_MODEL", help="a words file, or a model of images"
    )
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs a token")
    parser.add_argument(
        "--port", type=int, default=PORT, metavar="N", help=f"0 takes a free one (default: {PORT})"
    )
    parser.add_argument("--token", help=f"what clients must send; ${TOKEN} keeps it out of `ps`")
    for flag, default, meaning in (
        ("--queue", 256, "images that may wait before the answer is 503"),
        ("--batch", 32, "images that go through the model together"),
        ("--max-mb", 64, "megabytes in one request"),
        ("--megapixels", 52, "megapixels decoded at once, of about 14 MB each"),
    ):
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    add_device_flag(parser)
    add_set_flag(parser, "perceiver.precision=int8")


def _serve(options: argparse.Namespace) -> None:
    from core.progress import ConsoleProgress
    from showtell.server import listening, served
    from showtell.server.access import is_loopback
    from showtell.server.app import MOST_FILES, Limits, create_app
    from showtell.words.storage.reloading import Reloader

    token = options.token or os.environ.get(TOKEN)
    if not (token or is_loopback(options.host)):
        raise UsageError(
            f"On {options.host or 'every address'}, other computers could use this server. Set "
            f"{TOKEN} to a long secret, which they must then send, or leave out --host."
        )
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise UsageError("A token travels in a header. Use ASCII letters, digits and signs only.")
    if min(options.queue, options.batch, options.max_mb, options.megapixels) < 1:
        raise UsageError("Give --queue, --batch, --max-mb and --megapixels a number from 1 up.")
    limits = Limits(
        bytes=options.max_mb * 10**6,
        files=min(MOST_FILES, options.queue),
        pixels_at_once=options.megapixels * 10**6,
        queue=options.queue,
        batch=options.batch,
    )
    words = vocabulary(options)
    with listening.listen(options.host, options.port) as listener:
        reloader = Reloader(options.file, lambda: served.load(words), ConsoleProgress())
        reloader.current()
        app = create_app(reloader, limits, token)
        listening.run(app, listener, listening.address_of(listener))
