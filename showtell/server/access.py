"""Who may ask, and how much they may send. These checks come before any route."""

import ipaddress
import secrets
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

import attrs
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
"""On every response that does not set its own."""

PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "cf-connecting-ip")
"""The beginnings of their names."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@attrs.frozen
class Access:
    """ASGI middleware. The token comes as `Authorization: Bearer`, or as `?token=`.

    There is no cookie, which a browser would also send to every other port of this computer.
    """

    app: ASGIApp
    most_bytes: int
    token: str | None = None
    any_host: bool = False
    """For a server that is reached by names that it cannot know. Only its token guards it."""
    public: tuple[str, ...] = ()
    """Paths that need no token."""
    locked: Mapping[str, Callable[[], Response]] = attrs.field(factory=dict)
    """By path, what to show a person who lacks the token."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > self.most_bytes:
                raise HTTPException(413, self._too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        return await (self._refusal(Request(scope)) or self.app)(scope, counted, with_headers)

    @property
    def _too_large(self) -> str:
        return f"A request may have {self.most_bytes / 1e6:g} MB. Send fewer or smaller images."

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not self.token and _is_proxied(request):
            return _refuse(
                403, "Behind a proxy, this server needs a token. Start it with SHOWTELL_TOKEN set."
            )
        # Another site can point its own name at this computer, but cannot hide that name.
        if not self.any_host and not is_loopback(_host_name(host)):
            return _refuse(
                403, "This server answers only as localhost. Use the address it printed."
            )
        if _is_from_another_site(request):
            return _refuse(403, "Pages from other sites may not use this server.")
        if self.token and path not in self.public:
            scheme, _, bearer = headers.get("authorization", "").partition(" ")
            given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
            if not secrets.compare_digest(given.encode(), self.token.encode()):
                if path in self.locked:
                    return self.locked[path]()
                message = "The token is missing or wrong. Send `Authorization: Bearer TOKEN`."
                return _refuse(401, message, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > self.most_bytes:
            return _refuse(413, self._too_large)
        return None


def _is_proxied(request: Request) -> bool:
    """A proxy on this computer connects from loopback, on behalf of anyone."""
    if any(name.startswith(PROXY_HEADERS) for name in request.headers):
        return True
    # nginx adds no header unless it is told to. Older ones say what HTTP/1.0 need not be told.
    return request.scope["http_version"] == "1.0" and request.headers.get("connection") == "close"


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document":
        return True
    # A proxy may have changed the Host, but no page can change what the browser says of it.
    return (
        origin is not None
        and site != "same-origin"
        and (origin.partition("://")[2] != headers.get("host"))
    )


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _refuse(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
