"""The images in a request, kept as files, so that they are decoded exactly as `tag` decodes."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from showtell.server.multipart import UNNAMED, images_in
from showtell_lib.features.photos import PhotoRef

LARGEST_REQUESTS = 16
"""The uploads on disk may take as much as this many requests of the largest size."""

_BINARY = {"type": "string", "format": "binary"}
_FILES = {"type": "object", "properties": {"files": {"type": "array", "items": _BINARY}}}
IMAGES_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "One image as the body, or several as multipart files of any field name.",
        "content": {
            "application/octet-stream": {"schema": _BINARY},
            "multipart/form-data": {"schema": _FILES},
        },
    }
}
"""What `Uploads` reads, for OpenAPI."""


def busy(cause: str) -> HTTPException:
    return HTTPException(503, f"{cause} Try again shortly.", {"Retry-After": "1"})


class Uploads:
    """One server's. When they outgrow their room on disk, the longest stalled is given up."""

    def __init__(self, largest_request: int) -> None:
        self._room = LARGEST_REQUESTS * largest_request
        self._bytes = Counter[Path]()
        self._arriving: dict[Path, asyncio.Timeout] = {}
        """From the longest stalled, each with the means to interrupt it."""

    @asynccontextmanager
    async def images(self, request: Request, most: int) -> AsyncIterator[list[PhotoRef]]:
        """At least one, and at most `most`. Their files are deleted after the block."""
        with TemporaryDirectory(prefix="showtell-") as scratch:
            body = Path(scratch, "body")
            try:
                found = await self._read(request, body)
                if not found:
                    advice = "Send one as the body, or several as multipart files."
                    raise HTTPException(400, f"There is no image. {advice}")
                if len(found) > most:
                    advice = "Send fewer at a time."
                    raise HTTPException(413, f"A request may have {most} images. {advice}")
                yield found
            finally:
                del self._bytes[body]

    async def _read(self, request: Request, body: Path) -> list[PhotoRef]:
        content_type = request.headers.get("content-type", "")
        try:
            await self._save(request, body)
            if not content_type.lower().startswith("multipart/form-data"):
                return [PhotoRef(body, UNNAMED)] if body.stat().st_size else []
            found = await run_in_threadpool(images_in, body, content_type)
            body.unlink()
            return found
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut short. Send it again.") from None
        except TimeoutError:
            raise busy("Too many uploads are in hand.") from None
        except OSError as error:
            raise busy(f"The upload could not be saved: {error.strerror}.") from None

    async def _save(self, request: Request, body: Path) -> None:
        try:
            async with asyncio.timeout(None) as interruption:
                async for chunk in request.stream():
                    with body.open("ab") as file:  # A stalled upload keeps no file open.
                        file.write(chunk)
                    if chunk:
                        self._bytes[body] += len(chunk)
                        self._arriving.pop(body, None)
                        self._arriving[body] = interruption
                        self._make_room(body)
        finally:
            self._arriving.pop(body, None)

    def _make_room(self, growing: Path) -> None:
        while self._bytes.total() > self._room:
            if (stalled := next(iter(self._arriving))) == growing:
                raise TimeoutError
            del self._bytes[stalled]
            if not (interruption := self._arriving.pop(stalled)).expired():
                interruption.reschedule(0)
