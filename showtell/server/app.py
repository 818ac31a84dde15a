"""The routes of `showtell serve`."""

import asyncio
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from core import ShowtellError
from core.images import MAX_PIXELS
from core.types import Json
from showtell.server.access import Access
from showtell.server.batching import Batcher
from showtell.server.taggers import Reloader
from showtell.server.uploads import IMAGES_BODY, uploads

MOST_FILES = 64


class Limits(BaseModel):
    bytes: int = Field(description="In one request's body.")
    files: int = Field(description="In one request.")
    pixels: int = Field(default=MAX_PIXELS, description="In one image.")
    queue: int = Field(description="Images that may wait. Beyond it, the answer is 503.")
    batch: int = Field(description="Images that go through the model together.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    revision: int | None = Field(description="Of a words file. It grows with each change.")
    words: int
    objects: bool = Field(description="Whether the words are for `/detect`, and not `/tag`.")
    waiting: int = Field(description="Images in the queue.")
    problem: str | None = Field(description="Why the file on disk is not the one being served.")
    limits: Limits


class Word(BaseModel):
    """A row of `showtell words --json`. An exported model has only these two fields."""

    model_config = ConfigDict(extra="allow")
    word: str
    family: str | None


class Line(BaseModel):
    """A line of `showtell tag --format jsonl`."""

    model_config = ConfigDict(extra="allow")
    path: str = Field(description="The file's name as it was sent, or `-` for a body.")
    words: list[str] = Field([], description="At most one of each family.")
    scores: dict[str, float] = Field({}, description="Each word's probability.")
    guesses: dict[str, str] = Field({}, description="Each family's best word, applying or not.")
    unfamiliar: bool = Field(False, description="Whether no family applies.")
    error: str = Field("", description="Why the image was not read. It then has only a `path`.")


class Object(BaseModel):
    box: tuple[float, float, float, float] = Field(
        description="x0, y0, x1 and y1, in pixels of the upright image."
    )
    words: list[str] = Field(description="At most one of each family.")
    score: float
    objectness: float = Field(description="The probability that it is an object.")
    scores: dict[str, float]


class Objects(BaseModel):
    """A line of `showtell detect --format jsonl`."""

    path: str = Field(description="The file's name as it was sent, or `-` for a body.")
    objects: list[Object] = Field([], description="The best first.")
    error: str = Field("", description="Why the image was not read. It then has only a `path`.")


class Problem(BaseModel):
    detail: str


def problems(**described: str) -> dict[int | str, dict[str, Any]]:
    """Responses for OpenAPI, from `_404="description"`."""
    return {
        int(code[1:]): {"model": Problem, "description": text} for code, text in described.items()
    }


def new_app(title: str, summary: str, *, token: bool, lifespan: Any = None) -> FastAPI:
    """With no pages of documentation, since those load scripts from the network."""
    app = FastAPI(
        title=title,
        summary=summary,
        version=metadata.version("showtell"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        responses=problems(
            _401="The token is missing or wrong.", _403="The Host or Origin is another site's."
        ),
    )
    plain = app.openapi

    def with_token() -> dict[str, Any]:
        schema = plain()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return {**schema, "security": [{"token": []}]}

    if token:
        app.openapi = with_token  # type: ignore[method-assign]
    return app


def create_app(
    reloader: Reloader, limits: Limits, token: str | None = None, *, any_host: bool = False
) -> Access:
    app = new_app("showtell", "Give images the words that were taught.", token=bool(token))
    batcher: Batcher[Path, Json] = Batcher(
        lambda paths: reloader.current().tag(paths), limits.batch, limits.queue
    )
    busy = (503, "Too many images are waiting. Try again shortly.", {"Retry-After": "1"})

    @app.exception_handler(ShowtellError)
    def failed(_request: Request, error: ShowtellError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 500)

    @app.get("/health")
    def health() -> Health:
        """What is loaded, and the limits on a request."""
        tagger = reloader.current(wait=False)
        return Health(
            revision=tagger.revision,
            words=len(tagger.words),
            objects=tagger.objects,
            waiting=batcher.waiting,
            problem=reloader.problem,
            limits=limits,
        )

    @app.get("/words", response_model=list[Word])
    def words() -> list[Json]:
        """The words, in the order of their scores."""
        return reloader.current().words

    refusals = problems(
        _400="There is no image, the body is malformed, or the words are for the other route.",
        _413=f"Over {limits.bytes:,} bytes, or over {limits.files} images.",
        _503="The queue is full. Try again after `Retry-After` seconds.",
    )

    @app.post("/tag", response_model=list[Line], openapi_extra=IMAGES_BODY, responses=refusals)
    async def tag(request: Request) -> JSONResponse:
        """A line for each image, in order. One that cannot be read keeps its row, with `error`."""
        return await answer(request, objects=False)

    @app.post(
        "/detect", response_model=list[Objects], openapi_extra=IMAGES_BODY, responses=refusals
    )
    async def detect(request: Request) -> JSONResponse:
        """As `/tag`, where the words are of objects."""
        return await answer(request, objects=True)

    async def answer(request: Request, *, objects: bool) -> JSONResponse:
        if batcher.waiting >= limits.queue:
            raise HTTPException(*busy)
        async with uploads(request, limits.files) as images:
            if (await run_in_threadpool(reloader.current, wait=False)).objects != objects:
                kind, route = ("whole photos", "/tag") if objects else ("objects", "/detect")
                raise HTTPException(400, f"These words are of {kind}. Send images to {route}.")
            try:
                lines = await batcher.submit([image.path for image in images])
            except asyncio.QueueFull:
                raise HTTPException(*busy) from None
        named = zip(images, lines, strict=True)
        return JSONResponse([{**line, "path": image.name} for image, line in named])

    return Access(app, limits.bytes, token, any_host)
