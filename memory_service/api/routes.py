"""A route for each operation: read the input, call the service, write the reply."""

from collections.abc import AsyncIterator
from dataclasses import replace
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl

from litestar import Request, Response
from litestar.handlers import HTTPRouteHandler

from memory_service.api.guard import is_from_this_machine
from memory_service.local import zone
from memory_service.protocol import base, jsontext, limits
from memory_service.protocol.audit import INVESTIGATION, PURPOSE_HEADER
from memory_service.protocol.base import Operation
from memory_service.protocol.errors import ServiceError, invalid, too_large
from memory_service.protocol.health import Nothing
from memory_service.protocol.links import UNLINK
from memory_service.protocol.memories import CAPTURE, CAPTURE_BATCH, Receipt
from memory_service.protocol.reading import from_query, read, unknown_name
from memory_service.protocol.times import read_zone
from memory_service.protocol.users import ERASE_USER
from memory_service.service import catalog
from memory_service.service.runtime import threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service

HttpRequest = Request[Any, Any, Any]


def caller_of(request: HttpRequest) -> Caller:
    """Whom the guard let in. One who names no time zone is taken to be where the service is."""
    caller: Caller = request.scope["state"]["caller"]
    try:
        their_zone = read_zone(request.headers.get(zone.HEADER) or zone.own_zone())
    except ValueError as error:
        raise invalid(zone.HEADER, str(error)) from None
    investigating = request.headers.get(PURPOSE_HEADER) == INVESTIGATION
    return replace(caller, investigating=investigating, zone=their_zone, is_local=is_from_this_machine(request.scope))


def json_response(reply: object, status: int = 200) -> Response[bytes]:
    return Response(b"" if reply is None else jsontext.encode(reply), status_code=status, media_type="application/json")


def route_for(service: Service, operation: Operation[..., Any]) -> HTTPRouteHandler:
    async def handle(request: HttpRequest) -> Response[bytes]:
        reply = await catalog.call(service, caller_of(request), operation, await read_input(request, operation))
        duplicate = isinstance(reply, Receipt) and reply.status == "duplicate"
        return json_response(reply, 204 if reply is None else 200 if duplicate else operation.statuses[0])

    path = operation.path.replace("}", ":path}" if operation is ERASE_USER else ":str}")  # an id may hold a slash
    method: Any = operation.method
    return HTTPRouteHandler(path, http_method=method, name=operation.name, status_code=200)(handle)


async def read_input(request: HttpRequest, operation: Operation[..., Any]) -> base.Request:
    if operation.body:
        return await _around_a_body(request, operation.request_type, operation.body)
    # Some HTTP clients cannot send a body with DELETE, so a link may be named in the query too.
    in_body = operation.takes_body and not (operation is UNLINK and request.scope["query_string"])
    data = query_of(request, Nothing if in_body else operation.request_type)
    if in_body:
        data = await json_body(request)
    if isinstance(data, dict):
        for name, value in request.path_params.items():
            if name in data:
                raise unknown_name(name, set(operation.request_type.__struct_fields__) - {name})
            data[name] = request.scope["path"].split("/", 3)[3] if operation is ERASE_USER else value
        if key := request.headers.get("idempotency-key"):
            _apply_key(operation, data, key)
    return read(operation.request_type, data)


def _apply_key(operation: Operation[..., Any], data: dict[str, Any], key: str) -> None:
    if operation is CAPTURE:
        if data.get("idempotency_key") not in (None, key):
            raise invalid("idempotency_key", "differs from the Idempotency-Key header; send one of them")
        data["idempotency_key"] = key
    elif operation is CAPTURE_BATCH and isinstance(items := data.get("items"), list):
        stem = sha256(key.encode()).hexdigest()  # so that the longest key leaves room for a position
        for position, item in enumerate(items[: limits.BATCH_ITEMS]):
            if isinstance(item, dict) and item.get("idempotency_key") is None:
                item["idempotency_key"] = f"{stem}:{position}"


async def _around_a_body(request: HttpRequest, shape: type[base.Request], field: str) -> base.Request:
    query, others = query_of(request, shape), {**request.path_params, field: await json_body(request)}
    for name in query.keys() & others.keys():
        raise unknown_name(name, set(shape.__struct_fields__) - others.keys())
    return read(shape, query | others)


def query_of(request: HttpRequest, shape: type[base.Request]) -> Any:
    text = request.scope["query_string"].decode(errors="replace")
    return from_query(shape, parse_qsl(text, keep_blank_values=True)) if text else {}


def media_type_of(request: HttpRequest) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def json_body(request: HttpRequest) -> Any:
    """A web page can post a form or plain text to any address, but JSON only to one that agrees."""
    media_type = media_type_of(request)
    if media_type != "application/json" and not (
        media_type.startswith("application/") and media_type.endswith("+json")
    ):
        raise ServiceError(415, "unsupported_media_type", "Send the body as JSON, with Content-Type: application/json.")
    body = await _body(request)
    return await threads.by_size(len(body) // 16, lambda: jsontext.parse(body))


async def _body(request: HttpRequest) -> bytes:
    refusal = too_large("body", limits.BODY_BYTES, "send it in parts")
    if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
        raise refusal
    chunks, size = [], 0
    async for piece in pieces_of(request):
        chunks.append(piece)
        if (size := size + len(piece)) > limits.BODY_BYTES:
            raise refusal
    return b"".join(chunks)


async def pieces_of(request: HttpRequest) -> AsyncIterator[bytes]:
    while True:
        message = await request.receive()
        if message["type"] != "http.request":
            raise ServiceError(400, "unreadable", "The connection closed before the end of the body.")
        yield message["body"]
        if not message.get("more_body"):
            return
