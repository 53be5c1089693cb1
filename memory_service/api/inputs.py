"""From an HTTP request to the input of an operation."""

from collections.abc import AsyncIterator
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl

from litestar import Request

from memory_service.protocol import base, jsontext, limits
from memory_service.protocol.base import Operation
from memory_service.protocol.errors import ServiceError, invalid, too_large
from memory_service.protocol.health import Nothing
from memory_service.protocol.links import UNLINK
from memory_service.protocol.memories import CAPTURE, CAPTURE_BATCH
from memory_service.protocol.reading import from_query, read, unknown_name
from memory_service.service import threads

HttpRequest = Request[Any, Any, Any]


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
            data[name] = value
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
        for position, item in enumerate(items):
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
