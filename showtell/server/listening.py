"""Taking a port, and answering on it until a signal comes."""

import errno
import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from core import ShowtellError, UsageError
from showtell.server.connections import SECONDS_TO_FINISH, bounded, most_connections

BACKLOG = 2048
"""Connections that the system holds until they are accepted."""
ACCEPTED_AT_ONCE = 16
"""Each is an open file before it can be counted, and asyncio would take its whole backlog."""


class PortInUse(ShowtellError):
    """Another program listens there."""


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"There is no port {port}. Choose up to 65535, or 0 for a free one.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortInUse(
                f"Port {port} is in use. Choose another with --port, or 0 for a free one."
            ) from error
        raise ShowtellError(
            f"Cannot listen on {host}: {error.strerror}. Check --host and --port."
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():  # asyncio has one number for both.
            listener.listen(BACKLOG)


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=bounded(most_connections()),
        backlog=ACCEPTED_AT_ONCE,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    return _Server(config)


def run(app: ASGIApp, listener: socket.socket, address: str) -> None:
    """Print `address`, and return after Ctrl-C or SIGTERM, once the requests in hand are done."""
    # Having stopped, uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(address, flush=True)
        server_for(app).run([listener])
