"""One call to the service, without any I/O: what to send, when to send it again, and what the reply means."""

import json
import random
import uuid
from collections.abc import Generator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from memory_service import __version__
from memory_service.local.versions import is_older, version_in
from memory_service.protocol.base import Operation, Request, Role
from memory_service.protocol.errors import Problem, ServiceError
from memory_service.protocol.hooks import OBSERVE_BATCH
from memory_service.protocol.jsontext import exact_number
from memory_service.protocol.memories import CAPTURE, CAPTURE_BATCH
from memory_service.protocol.users import CAPTURE_MESSAGES

R = TypeVar("R")

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_BATCHES = (CAPTURE_BATCH, OBSERVE_BATCH)
_TURNED_AWAY = ("rate_limited", "overloaded")
_NOT_UNDERSTOOD = ("unknown_field", "route_not_found", "method_not_allowed", "unexpected_reply")
_LONGEST_PAUSE = 10.0


class Unreachable(ConnectionError):
    """No answer came from the service."""


@dataclass(frozen=True)
class Send:
    method: str
    path: str
    params: dict[str, Any]
    body: bytes | None


Exchange = Generator[Send | float, httpx.Response | httpx.TransportError | None, R]
"""Yields what to send, and is given the response or the error; or yields how many seconds to wait."""


def exchange(operation: Operation[..., R], request: Request, url: str, retries: int) -> Exchange[R]:
    """A call that an older service does not understand is refused with the advice to restart that."""
    try:
        return (yield from _attempts(operation, request, url, retries))
    except ServiceError as refusal:
        if refusal.code not in _NOT_UNDERSTOOD:
            raise
        health = yield Send("GET", "/health", {}, None)
        if not isinstance(health, httpx.Response) or not is_older(version := version_in(health.content)):
            raise
        advice = (
            f"The service at {url} runs version {version}, and this is {__version__}. Restart it with this version: "
            f"`memory-service start` does that for the background service. It said: {refusal.detail}"
        )
        raise ServiceError(refusal.status, refusal.code, advice) from None


def _attempts(operation: Operation[..., R], request: Request, url: str, retries: int) -> Exchange[R]:
    """A call is repeated only if that cannot do anything twice.

    Reads can be, and so can captures, which get an idempotency key. Other writes are repeated only when it is certain
    that the service did not carry them out.
    """
    send = _message(operation, request)
    repeatable = operation.role is Role.READER or operation in (CAPTURE, CAPTURE_MESSAGES, *_BATCHES)
    for attempt in range(retries + 1):
        answer = yield send
        assert answer is not None
        failure: ServiceError | Unreachable
        if isinstance(answer, httpx.TransportError):
            failure = Unreachable(f"No answer from memory-service at {url} ({str(answer) or type(answer).__name__}).")
            again, asked_pause = repeatable or isinstance(answer, _NEVER_SENT), 0
        elif answer.is_success:
            return _reply(operation, answer, url)
        else:
            failure = refusal_in(answer)
            again = failure.code in _TURNED_AWAY or (repeatable and failure.status in (429, 502, 503, 504))
            asked_pause = failure.retry_after or 0
        if not again or attempt == retries:
            break
        yield min(max(asked_pause, 0.2 * 2**attempt) * random.uniform(1, 1.5), _LONGEST_PAUSE)
    raise failure


def refusal_in(response: httpx.Response) -> ServiceError:
    try:
        refusal = ServiceError.of(msgspec.json.decode(response.content, type=Problem))
    except ValueError:
        detail = f"{response.url} answered {response.status_code}, and not as memory-service does."
        refusal = ServiceError(response.status_code, "unexpected_reply", detail)
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        refusal.retry_after = int(seconds)
    return refusal


def _message(operation: Operation[..., Any], request: Request) -> Send:
    fields = msgspec.to_builtins(request, builtin_types=(Decimal,))
    for capture in [fields] if operation is CAPTURE else fields["items"] if operation in _BATCHES else []:
        if isinstance(capture, dict) and not capture.get("idempotency_key"):
            capture["idempotency_key"] = str(uuid.uuid4())
    in_path = [name for name in fields if f"{{{name}}}" in operation.path]
    path = operation.path.format_map({name: _segment(fields.pop(name)) for name in in_path})
    if operation.takes_body and not operation.body:
        return Send(operation.method, path, {}, _body(fields))
    body = _body(fields.pop(operation.body)) if operation.body else None
    return Send(operation.method, path, {name: _parameter(value) for name, value in fields.items()}, body)


def _segment(value: object) -> str:
    """Dots are escaped too, or the id ".." would lead to another route."""
    return quote(str(value), safe="").replace(".", "%2E")


def _body(fields: dict[str, Any]) -> bytes:
    """json, unlike msgspec, escapes lone surrogates. It cannot write a `Decimal`, so one is unquoted afterwards."""
    mark = uuid.uuid4().hex
    text = json.dumps(fields, default=lambda number: f"{mark}{number}{mark}")
    return text.replace(f'"{mark}', "").replace(f'{mark}"', "").encode()


def _parameter(value: Any) -> Any:
    """A URL cannot hold a lone surrogate, which the service would repair in the same way."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return json.dumps(value) if isinstance(value, list | dict) else value


def _reply(operation: Operation[..., R], response: httpx.Response, url: str) -> R:
    try:
        return msgspec.json.Decoder(operation.reply, float_hook=exact_number).decode(response.content or b"null")
    except ValueError as error:
        raise ServiceError(502, "unexpected_reply", f"{url} did not answer as memory-service does: {error}.") from None
