"""The routes of `showtell serve`."""

import asyncio
from importlib import metadata
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.concurrency import run_in_threadpool

from core import ShowtellError
from core.images import MAX_PIXELS
from core.types import Json
from showtell.server.access import Access
from showtell.server.batching import Batcher
from showtell.server.memory_limit import answer_within, clip_answers
from showtell.server.served import Served
from showtell.server.uploads import IMAGES_BODY, Uploads, busy
from showtell.words.answers import Answer, DetectedObject, Spot, line, line_fields
from showtell.words.storage.reloading import Reloader
from showtell_lib.features.photos import PhotoRef, is_clip

MOST_FILES = 64
SECONDS_FOR_A_RELOAD = 1.0
"""A changed file is waited for so long. After that, the words before it answer until it is in."""
Every = Annotated[
    float | None, Query(ge=0.001, le=1e6, description="Seconds between the samples of a clip.")
]


class Limits(BaseModel):
    bytes: int = Field(description="In one request's body.")
    files: int = Field(description="In one request.")
    pixels: int = Field(default=MAX_PIXELS, description="In one image.")
    pixels_at_once: int = Field(description="Decoded. A larger image is reduced, or refused.")
    queue: int = Field(description="Images that may wait. Beyond it, the answer is 503.")
    batch: int = Field(description="Images that go through the model together.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    revision: int | None = Field(description="Of a words file. It grows with each change.")
    words: int
    objects: bool = Field(description="Whether the words are of objects.")
    waiting: int = Field(description="Images in the queue.")
    problem: str | None = Field(description="Why the file on disk is not the one being served.")
    limits: Limits


class Word(BaseModel):
    """A row of `showtell words --json`. An exported model has only these two fields."""

    model_config = ConfigDict(extra="allow")
    word: str
    family: str | None


def _line_model(name: str, kind: type, **others: Any) -> Any:
    """For the schema: the fields that `kind` has in a line of JSON."""
    fields = {
        one.name: (one.type, Field(None, description=one.metadata["meaning"]))
        for one in line_fields(kind)
    }
    return create_model(name, **{**fields, **others})


Object = _line_model("Object", DetectedObject)
Place = _line_model("Spot", Spot)
Line = _line_model(
    "Line",
    Answer,
    path=(str, Field(description="The file's name as it was sent, or `-` for a body.")),
    objects=(list[Object], Field([], description="Where the words are of objects.")),  # type: ignore[valid-type]
    spots=(list[Place], Field([], description="Where it is least normal. Worst first.")),  # type: ignore[valid-type]
)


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


def create_app(reloader: Reloader[Served], limits: Limits, token: str | None = None) -> Access:
    app = new_app("showtell", "Give images the words that were taught.", token=bool(token))

    def latest() -> Served:
        return reloader.within(SECONDS_FOR_A_RELOAD)

    def answer(uploads: list[tuple[PhotoRef, float | None]]) -> list[list[Json]]:
        most, served = limits.pixels_at_once, latest()
        clips = {
            one: clip_answers(most, served, one, every) for one, every in uploads if is_clip(one)
        }
        stills = answer_within(most, served, [one for one, _ in uploads if one not in clips])
        return [[*map(line, clips.get(one) or [next(stills)])] for one, _ in uploads]

    batcher, uploads = Batcher(answer, limits.batch, limits.queue), Uploads(limits.bytes)
    full = "Too many images are waiting."

    @app.exception_handler(ShowtellError)
    def failed(_request: Request, error: ShowtellError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 500)

    @app.get("/health")
    def health() -> Health:
        """What is loaded, and the limits on a request."""
        served = latest()
        return Health(
            revision=served.revision,
            words=len(served.words),
            objects=served.predictor.finds_objects,
            waiting=batcher.waiting,
            problem=reloader.problem,
            limits=limits,
        )

    @app.get("/words", response_model=list[Word])
    def words() -> list[Json]:
        """The words, in the order of their scores."""
        return latest().words

    refusals = problems(
        _400="There is no image, the body is malformed, or `/detect` has no objects to find.",
        _413=f"Over {limits.bytes:,} bytes, or over {limits.files} images.",
        _503="The queue, or the room for uploads, is full. Try again after `Retry-After` seconds.",
    )

    lines: Any = {"response_model": list[Line], "openapi_extra": IMAGES_BODY, "responses": refusals}  # type: ignore[valid-type]

    @app.post("/tag", **lines)
    async def tag(request: Request, every: Every = None) -> JSONResponse:
        """A line for each image or frame, in order. What cannot be read has one, with `error`."""
        if batcher.waiting >= limits.queue:
            raise busy(full)
        async with uploads.images(request, limits.files) as images:
            try:
                answered = await batcher.submit([(one, every) for one in images])
                return JSONResponse([one for own in answered for one in own])
            except asyncio.QueueFull:
                raise busy(full) from None

    @app.post("/detect", **lines)
    async def detect(request: Request, every: Every = None) -> JSONResponse:
        """As `/tag`, but refused unless the words are of objects."""
        if not (await run_in_threadpool(latest)).predictor.finds_objects:
            raise HTTPException(400, "These words are of whole photos. Send images to /tag.")
        return await tag(request, every)

    return Access(app, limits.bytes, token, any_host=bool(token))
