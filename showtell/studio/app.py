"""The routes behind the studio's page."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from core import ShowtellError
from showtell.server.access import Access
from showtell.server.app import MOST_FILES, new_app, problems
from showtell.server.uploads import IMAGES_BODY, Uploads
from showtell.studio import checks, models, views
from showtell.studio.clips import Clips
from showtell.studio.editor import Done, Editor
from showtell.studio.exporting import Exporter
from showtell.studio.thumbnails import thumbnail
from showtell.studio.wording import for_the_page
from showtell.studio.workspace import NotFound, Workspace
from showtell_lib.sources.clips.sampling import Moment

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".woff2": "font/woff2",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
"""Stated here, as on Windows the system's own table may call a script plain text."""
MOST_BYTES = 256 * 10**6
THUMBNAILS_AT_ONCE = 3
PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/jpeg": {}}},
    204: {"description": "It is unreadable."},
}

Number = Annotated[int, InPath(ge=0)]
Ids = Annotated[list[models.Id], Field(max_length=2000)]
Name = Annotated[str, Query(max_length=1000)]


def create_app(workspace: Workspace, token: str, on_start: Callable[[], object]) -> Access:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        workspace.loader.start()
        on_start()
        yield
        await run_in_threadpool(workspace.loader.stop)

    summary = "For the studio's own page. It may change in any release."
    app = new_app("showtell studio", summary, token=True, lifespan=lifespan)
    api = APIRouter(
        prefix="/api",
        responses=problems(
            _400="It cannot be done. The message says why.",
            _404="There is no such id.",
            _413="The request is too large.",
            _422="The request is malformed.",
        ),
    )
    for routes in (_looking, _changing, _exporting):
        routes(api, workspace)
    app.include_router(api)

    @app.exception_handler(ShowtellError)
    def refused(_request: Request, error: ShowtellError) -> JSONResponse:
        status = 404 if isinstance(error, NotFound) else 400
        return JSONResponse({"detail": for_the_page(str(error))}, status)

    @app.exception_handler(RequestValidationError)
    def malformed(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse(
            {"detail": models.readable(f"{first['loc'][-1]}: {first['msg']}.")}, 422
        )

    files = {f"/static/{path.name}": path for path in STATIC.iterdir() if path.suffix != ".html"}

    def static(request: Request) -> Response:
        path = files[request.scope["path"]]
        return FileResponse(path, media_type=MEDIA_TYPES.get(path.suffix, "text/plain"))

    def page(status: int) -> Response:
        return FileResponse(STATIC / "index.html", status, media_type="text/html")

    for address in files:
        app.add_route(address, static, include_in_schema=False)
    app.add_route("/", lambda _request: page(200), include_in_schema=False)
    return Access(app, MOST_BYTES, token, public=tuple(files), locked={"/": lambda: page(401)})


def _looking(api: APIRouter, workspace: Workspace) -> None:
    decoding, uploads = asyncio.Semaphore(THUMBNAILS_AT_ONCE), Uploads(MOST_BYTES)
    clips = Clips(workspace)

    @api.get("/state")
    def state() -> models.State:
        return views.state(workspace)

    @api.get("/photos")
    def photos(view: Annotated[models.View, Query()]) -> models.Listing:
        return views.listing(workspace, view)

    @api.get("/tiles")
    def tiles(ids: Annotated[Ids, Query()]) -> list[models.Tile]:
        return views.tiles(workspace, ids)

    @api.get("/photos/{id}")
    def photo(id: Number) -> models.Detail:
        return views.detail(workspace, id)

    async def jpeg(read: Callable[[], bytes | None]) -> Response:
        async with decoding:
            if (content := await run_in_threadpool(read)) is None:
                return Response(status_code=204)
        return Response(content, 200, {"Cache-Control": "private, max-age=600"}, "image/jpeg")

    @api.get("/photos/{id}/image", response_class=Response, responses=PICTURE)
    async def image(id: Number, size: Literal["small", "large"] = "small") -> Response:
        def read() -> bytes | None:
            if id >= len(contents := workspace.loader.library.contents()):
                raise NotFound(f"There is no photo {id} in this studio.")
            path = contents.paths[id]
            return (
                thumbnail(path, size) if path.is_file() and workspace.folders.holds(path) else None
            )

        return await jpeg(read)

    @api.get("/clips")
    def clip_names() -> list[models.Text]:
        return [path.name for path in workspace.loader.clips]

    @api.get("/clips/{number}")
    def strip(number: Number) -> models.Strip:
        return clips.strip(number)

    @api.get("/clips/{number}/image", response_class=Response, responses=PICTURE)
    async def frame(number: Number, time: models.Seconds) -> Response:
        return await jpeg(lambda: thumbnail(Moment(workspace.clip(number), time), "large"))

    @api.get("/queue")
    def queue(family: Name, sample: models.Id | None = None) -> list[models.Tile]:
        if sample is None:
            return views.queue(workspace, family)
        return views.sampled(workspace, family, sample)

    @api.get("/sample")
    def measured(family: Name) -> models.Measured | None:
        return sample.measured(workspace.now()[0]) if (sample := workspace.sample(family)) else None

    @api.get("/definition")
    def definition(sentence: Name) -> models.Preview:
        return views.preview(workspace, sentence)

    @api.get("/check")
    def check(family: Name) -> models.Check:
        return checks.check(workspace, family)

    @api.get("/curve")
    def curve(family: Name, word: Name) -> models.Curve:
        return checks.curve(workspace, family, word)

    @api.post("/scores", openapi_extra=IMAGES_BODY)
    async def scores(request: Request) -> models.Scores:
        async with uploads.images(request, 1) as (picture,):
            return await run_in_threadpool(workspace.score, picture)


def _changing(api: APIRouter, workspace: Workspace) -> None:
    uploads, editor = Uploads(MOST_BYTES), Editor(workspace)

    def changed(done: Done, *, more: bool = False) -> models.Changed:
        # The state needs the whole library scored again, which a run of labels does only once.
        state, action = None if more else views.state(workspace), done.action
        return models.Changed(
            version=state.version if state else workspace.answers()[0].version,
            state=state,
            done=action.text if action else None,
            photos=list(action.photos) if action else [],
            notes=[for_the_page(note) for note in done.notes],
        )

    @api.post("/photos", openapi_extra=IMAGES_BODY)
    async def add(request: Request, asked: Annotated[models.Adding, Query()]) -> models.Changed:
        async with uploads.images(request, MOST_FILES) as files:
            return await run_in_threadpool(lambda: changed(editor.add(files, asked)))

    @api.post("/remove")
    def remove(asked: models.Photos) -> models.Changed:
        return changed(editor.remove(asked.photos))

    @api.post("/rescan")
    def rescan() -> models.Changed:
        workspace.loader.rescan()
        return changed(Done(None, []))

    @api.post("/label")
    def label(asked: models.Labels) -> models.Changed:
        return changed(editor.label(asked), more=asked.more)

    @api.post("/switch")
    def switch(asked: models.Switch) -> models.Changed:
        editor.switch(asked.job)
        return changed(Done(None, []))

    @api.post("/normal")
    def normal(asked: models.Photos) -> models.Changed:
        return changed(editor.teach_normal(asked.photos))

    @api.post("/label-span")
    def label_span(asked: models.SpanLabel) -> models.Changed:
        return changed(editor.label_span(asked))

    @api.post("/skip")
    def skip(asked: models.Photos) -> models.Changed:
        return changed(editor.skip(asked.photos))

    @api.post("/unlabel")
    def unlabel(asked: models.Unlabel) -> models.Changed:
        return changed(editor.unlabel(asked))

    @api.post("/label-boxes")
    def label_boxes(asked: models.BoxLabels) -> models.Changed:
        return changed(editor.label_boxes(asked))

    @api.post("/unlabel-box")
    def unlabel_box(asked: models.Place) -> models.Changed:
        return changed(editor.unlabel_box(asked))

    @api.post("/tell")
    def tell(asked: models.Tell) -> models.Changed:
        return changed(editor.tell(asked))

    @api.post("/rename")
    def rename(asked: models.Rename) -> models.Changed:
        return changed(editor.rename(asked))

    @api.post("/forget")
    def forget(asked: models.Forget) -> models.Changed:
        return changed(editor.forget(asked.word))

    @api.post("/define")
    def define(asked: models.Define) -> models.Changed:
        return changed(editor.define(asked))

    @api.post("/threshold")
    def threshold(asked: models.SetThreshold) -> models.Changed:
        return changed(editor.set_threshold(asked))

    @api.post("/undo")
    def undo() -> models.Changed:
        return changed(Done(editor.travel("undo"), []))

    @api.post("/redo")
    def redo() -> models.Changed:
        return changed(Done(editor.travel("redo"), []))


def _exporting(api: APIRouter, workspace: Workspace) -> None:
    exporter = Exporter(workspace)

    @api.get("/exports")
    def exports() -> list[models.Exported]:
        return exporter.made

    @api.post("/exports")
    def export(asked: models.Export) -> models.Exported:
        return exporter.export(asked)

    @api.get(
        "/exports/{number}",
        response_class=FileResponse,
        responses={200: {"content": {"application/octet-stream": {}}}},
    )
    def download(number: Number) -> FileResponse:
        path = exporter.file(number)
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")
