"""Export and import, which stream."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from litestar import Response, get, post
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from memory_service.api.routes import HttpRequest, caller_of, json_response, media_type_of, pieces_of, query_of
from memory_service.protocol.archive import EXPORT_PATH, IMPORT_PATH, MEDIA_TYPE, Export, Import, Imported
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.reading import read
from memory_service.service.archive import exporting, importing
from memory_service.service.runtime.service import Service

MOST_TRANSFERS = 4  # each holds one of the process's ten database connections for as long as it takes
MOST_OF_A_WORKSPACE = 3

_JSON_LINES = (MEDIA_TYPE, "application/jsonl", "application/jsonlines", "application/x-jsonlines", "application/json")
_HEADERS = [
    (b"content-type", MEDIA_TYPE.encode()),
    (b"content-disposition", b'attachment; filename="memory.jsonl"'),
    (b"cache-control", b"no-store"),
]
_FILE = {MEDIA_TYPE: {"schema": {"type": "string"}}}
_REFUSAL = {"default": {"$ref": "#/components/responses/Problem"}}
_REPORT = {"$ref": f"#/components/schemas/{Imported.__name__}"}
_IMPORT = f"""The body is an export, as `{MEDIA_TYPE}`. Nothing is written unless the whole file is sound, and a
fault is named with its line number. What was deleted since the export is left out, unless `restore` is true.

A record whose id the store has stays as it is, and is skipped if that id is in another project. A fact that the store
has keeps its own history. A link to a record that has another successor is skipped. Each cause gives a warning.

The lines wait in the service's `TMPDIR` while they are checked. Each project is then written in one transaction, during
which other writes to it wait. If that is interrupted, import the file again."""

PATHS: dict[str, Any] = {
    EXPORT_PATH: {
        "get": {
            "operationId": "export",
            "summary": "Export a snapshot as JSON Lines",
            "description": "Without `project`, every project that the caller may read. A whole file has an `end` line.",
            "x-role": "reader",
            "parameters": [
                {"name": name, "in": "query", "schema": {"type": "string", "maxLength": 256}}
                for name in ("project", "user_id")
            ],
            "responses": {"200": {"description": "OK", "content": _FILE}, **_REFUSAL},
        }
    },
    IMPORT_PATH: {
        "post": {
            "operationId": "import",
            "summary": "Add what an export holds and the store lacks",
            "description": _IMPORT,
            "x-role": "admin",
            "parameters": [{"name": "restore", "in": "query", "schema": {"type": "boolean"}}],
            "requestBody": {"required": True, "content": _FILE},
            "responses": {
                "200": {"description": "OK", "content": {"application/json": {"schema": _REPORT}}},
                **_REFUSAL,
            },
        }
    },
}


class _Transfers:
    """One tenant cannot take every place."""

    def __init__(self) -> None:
        self._workspaces: list[str] = []

    @contextmanager
    def one_more(self, workspace: str) -> Iterator[None]:
        if len(self._workspaces) >= MOST_TRANSFERS or self._workspaces.count(workspace) >= MOST_OF_A_WORKSPACE:
            detail = "Too many exports and imports are running; try again shortly."
            raise ServiceError(503, "overloaded", detail, retry_after=5)
        self._workspaces.append(workspace)
        try:
            yield
        finally:
            self._workspaces.remove(workspace)


def routes(service: Service) -> list[HTTPRouteHandler]:
    transfers = _Transfers()

    @get(EXPORT_PATH, name="export")
    async def export(request: HttpRequest) -> ASGIApp:
        caller, asked = caller_of(request), read(Export, query_of(request, Export))

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            with transfers.one_more(caller.workspace):
                await _stream(exporting.export(service, caller, asked), receive, send)

        return respond

    @post(IMPORT_PATH, name="import", status_code=200)
    async def import_(request: HttpRequest) -> Response[bytes]:
        caller, asked = caller_of(request), read(Import, query_of(request, Import))
        if media_type_of(request) not in _JSON_LINES:
            raise ServiceError(415, "unsupported_media_type", f"Send the file with Content-Type: {MEDIA_TYPE}.")
        with transfers.one_more(caller.workspace):
            return json_response(await importing.import_(service, caller, asked, pieces_of(request)))

    return [export, import_]


async def _stream(pieces: AsyncGenerator[bytes, None], receive: Receive, send: Send) -> None:
    """A failure before the first piece is a problem, as anywhere. A later one breaks the connection."""
    gone = asyncio.create_task(_until_gone(receive))
    try:
        async with aclosing(pieces):
            piece = await anext(pieces)
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            while piece and not gone.done():
                await send({"type": "http.response.body", "body": piece, "more_body": True})
                piece = await anext(pieces, b"")
        await send({"type": "http.response.body", "body": b"", "more_body": False})
    finally:
        gone.cancel()


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
