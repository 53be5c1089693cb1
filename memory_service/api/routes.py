"""A route for each operation: read the input, call the service, write the reply."""

from dataclasses import replace
from typing import Any

from litestar import Response
from litestar.handlers import HTTPRouteHandler

from memory_service.api.inputs import HttpRequest, read_input
from memory_service.protocol import jsontext
from memory_service.protocol.audit import INVESTIGATION, PURPOSE_HEADER
from memory_service.protocol.base import Operation
from memory_service.protocol.memories import Receipt
from memory_service.service import catalog
from memory_service.service.caller import Caller
from memory_service.service.core import Service


def caller_of(request: HttpRequest) -> Caller:
    """Whom the guard let in."""
    caller: Caller = request.scope["state"]["caller"]
    return replace(caller, investigating=True) if request.headers.get(PURPOSE_HEADER) == INVESTIGATION else caller


def json_response(reply: object, status: int = 200) -> Response[bytes]:
    return Response(b"" if reply is None else jsontext.encode(reply), status_code=status, media_type="application/json")


def route_for(service: Service, operation: Operation[..., Any]) -> HTTPRouteHandler:
    async def handle(request: HttpRequest) -> Response[bytes]:
        reply = await catalog.call(service, caller_of(request), operation, await read_input(request, operation))
        duplicate = isinstance(reply, Receipt) and reply.status == "duplicate"
        return json_response(reply, 200 if duplicate else operation.statuses[0])

    path = operation.path.replace("}", ":str}")
    method: Any = operation.method
    return HTTPRouteHandler(path, http_method=method, name=operation.name, status_code=200)(handle)
