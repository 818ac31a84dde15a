"""Taking a port, and answering on it until a signal comes."""

import errno
import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from core import ShowtellError, UsageError

SECONDS_TO_FINISH = 30
"""How long the requests in hand may take, once the server is told to stop."""


def listen(host: str, port: int | None, usual: int) -> socket.socket:
    """With no `port`, the `usual` one, or a free one if that is taken."""
    if port is not None and not 0 <= port <= 65535:
        raise UsageError(f"There is no port {port}. Choose up to 65535, or 0 for a free one.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, usual if port is None else port), family=family)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise ShowtellError(
                f"Cannot listen on {host}: {error.strerror}. Check --host and --port."
            ) from error
        if port is None:
            return listen(host, 0, usual)
        raise ShowtellError(
            f"Port {port} is in use. Choose another, or --port 0 for a free one."
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket, address: str) -> None:
    """Print `address`, and return after Ctrl-C or SIGTERM, once the requests in hand are done."""
    # Having stopped, uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(address, flush=True)
        server_for(app).run([listener])
