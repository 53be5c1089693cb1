"""MCP over streamable HTTP."""

import asyncio
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any

from litestar import Response, post
from litestar.handlers import HTTPRouteHandler

from memory_service.api.routes import HttpRequest, caller_of, json_body, query_of
from memory_service.capture import names
from memory_service.mcp.pausing import refuse_if_it_records
from memory_service.mcp.requests import Defaults
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.reading import read
from memory_service.service import catalog
from memory_service.service.runtime import home
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service

_JSON_RPC = {"application/json": {"schema": {"type": "object"}}}

PATHS: dict[str, Any] = {
    "/mcp": {
        "post": {
            "operationId": "mcp",
            "summary": "MCP over streamable HTTP",
            "description": "One JSON-RPC message. The parameters stand in for arguments that a tool call leaves out.",
            "x-role": "reader",
            "parameters": [
                {"name": name, "in": "query", "schema": {"type": "string", "maxLength": 256}}
                for name in Defaults.__struct_fields__
            ],
            "requestBody": {"required": True, "content": _JSON_RPC},
            "responses": {
                "200": {"description": "The JSON-RPC reply", "content": _JSON_RPC},
                "202": {"description": "A notification was accepted"},
                "4XX": {"description": "A JSON-RPC error, or a problem as on every route"},
                "503": {"$ref": "#/components/responses/Problem"},
            },
        }
    }
}


def routes(service: Service) -> list[HTTPRouteHandler]:
    @cache
    def loading() -> asyncio.Task[object]:
        """Importing the SDK takes longer than a warm start, so it waits for the first message, and blocks no other."""
        return asyncio.create_task(asyncio.to_thread(import_module, "memory_service.mcp.http"))

    @post("/mcp", name="mcp", status_code=200)
    async def mcp(request: HttpRequest) -> Response[bytes]:
        defaults, message = read(Defaults, query_of(request, Defaults)), await json_body(request)
        await asyncio.shield(loading())
        from memory_service.mcp.http import answer

        reply = await answer(request.scope, message, partial(_call, service, caller_of(request), defaults), defaults)
        return Response(bytes(reply.body), status_code=reply.status, media_type="application/json")

    return [mcp]


async def _call(
    service: Service, caller: Caller, defaults: Defaults, operation: Operation[..., Any], request: Request
) -> Any:
    session = defaults.session_id or getattr(request, "session_id", None) or ""
    project = names.project(defaults.project or getattr(request, "project", None))
    if await home.is_paused(service, caller, session, project=project):
        refuse_if_it_records(operation, request)
        caller = replace(caller, investigating=True)  # this keeps its queries out of the recall log
    return await catalog.call(service, caller, operation, request)
