"""Dropping clients that stall, so that they cannot take every connection from those who don't.

uvicorn waits for a request for ever, and its own limit turns away the newcomer.
"""

import asyncio
import sys
from contextlib import suppress
from typing import Any, ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 2048
SECONDS_OF_SILENCE = 20
"""How long a client may send nothing, while its request is not whole."""
SECONDS_TO_FINISH = 30
"""How long the requests in hand may take, once the server is told to stop."""


def most_connections() -> int:
    """Half of the files that this process may open, having asked the system for enough."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    wanted = 2 * MOST_CONNECTIONS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return MOST_CONNECTIONS
    with suppress(ValueError, OSError):
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2


def bounded(most: int) -> type["Connection"]:
    """The class of one server's connections, of which `most` may be open."""
    return type("Connection", (Connection,), {"most": most, "by_silence": {}})


class Connection(H11Protocol):
    """One more than the `most` takes the place of the client that has been silent the longest."""

    most: ClassVar[int]
    by_silence: ClassVar[dict["Connection", asyncio.TimerHandle]]
    """Those that are open, from the longest silent, each with the timer that ends its silence."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._wait()
        if len(self.by_silence) > self.most:
            next(one for one in self.by_silence if not one._is_being_answered)._drop()

    def data_received(self, data: bytes) -> None:
        self._wait()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._wait()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        super().shutdown()
        # A moment later, uvicorn would cancel the request, with a traceback.
        self.loop.call_later(SECONDS_TO_FINISH - 1, self._drop)

    @property
    def _is_being_answered(self) -> bool:
        """Whether the client is waiting for the server, and not the server for the client."""
        whole = self.cycle is not None and not self.cycle.more_body
        return whole and not (self.cycle.response_complete or self.flow.write_paused)

    def _wait(self) -> None:
        self._forget()
        self.by_silence[self] = self.loop.call_later(SECONDS_OF_SILENCE, self._fell_silent)

    def _fell_silent(self) -> None:
        # A download may be paused, and an upload may be held up by the server itself.
        if self._is_being_answered or self.flow.read_paused or self.flow.write_paused:
            self._wait()
        else:
            self._drop()

    def _forget(self) -> None:
        if timer := self.by_silence.pop(self, None):
            timer.cancel()

    def _drop(self) -> None:
        self._forget()
        self.transport.abort()
