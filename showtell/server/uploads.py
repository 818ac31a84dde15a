"""The images in a request, kept as files, so that they are decoded exactly as `tag` decodes."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from showtell_lib.features.photos import PhotoRef

MOST_PARTS = 1000
"""The parser gives up beyond this, as each part may hold a file open."""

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
"""What `uploads` reads, for OpenAPI."""


@asynccontextmanager
async def uploads(request: Request, most: int) -> AsyncIterator[list[PhotoRef]]:
    """At least one, and at most `most`. Their files are deleted after the block."""
    with TemporaryDirectory(prefix="showtell-") as scratch:
        try:
            found = await _read(request, most, Path(scratch))
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut short. Send it again.") from None
        if not found:
            raise HTTPException(
                400, "There is no image. Send one as the body, or several as multipart files."
            )
        yield found


async def _read(request: Request, most: int, folder: Path) -> list[PhotoRef]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        with (path := folder / "0").open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        return [PhotoRef(path, "-")] if path.stat().st_size else []
    async with request.form(max_files=MOST_PARTS) as form:
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        if len(files) > most:
            raise HTTPException(413, f"A request may have {most} images. Send fewer at a time.")
        for number, one in enumerate(files):
            await run_in_threadpool(_copy, one.file, folder / str(number))
        # The sender's name for a file is only shown, and never used as a path.
        return [PhotoRef(folder / str(n), one.filename or "-") for n, one in enumerate(files)]


def _copy(source: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)
