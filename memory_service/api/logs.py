"""The service's log, as text or as JSON. It says what happened to which request, and never what a record says.

With `MEMORY_JSON_LOGS=on`, each request gets a line with `time`, `level`, `message`, `process`, `request_id`,
`method`, `route`, `status`, `ms` and `key`, which is the key's id. Every reply has an `X-Request-ID`, and a proxy's
own is kept if it is 8 to 64 hexadecimal digits and dashes. The log holds no content, query, path or secret, and of
an exception only its type and place.
"""

import json
import logging
import random
import re
import time
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from litestar.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)

_HEADER = b"x-request-id"
_PLAIN_ID = re.compile(rb"[0-9A-Fa-f-]{8,64}")  # room for a proxy's id or a UUID, and none for words

_request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure(*, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if as_json else _Text())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("memory_service").setLevel(logging.INFO)


def traced(app: ASGIApp, *, log_requests: bool) -> ASGIApp:
    """Give each request an id, which is in its reply and in every line that it causes."""

    async def trace(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None
        request_id = _id_for(scope)
        _request_id.set(request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id)]
            await send(message)

        try:
            await app(scope, receive, send_with_id)
        finally:
            if log_requests:
                log.info("request", extra={"fields": _summary(scope, status, time.perf_counter() - started)})

    return trace


def _id_for(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _PLAIN_ID.fullmatch(value):
            return value
    return b"%016x" % random.getrandbits(64)


def _summary(scope: Scope, status: int | None, seconds: float) -> dict[str, Any]:
    # The route, not the address: a path or a query may hold anything.
    return {
        "method": scope.get("method"),
        "route": scope.get("path_template"),
        "status": status,
        "ms": round(seconds * 1000, 2),
        "key": scope["state"].get("key_id"),
    }


def _trace_of(record: logging.LogRecord) -> str | None:
    """The text of an exception may quote a record, so only its type and its place are logged."""
    error = record.exc_info[1] if record.exc_info else None
    if error is None:
        return None
    return "".join([f"{type(error).__name__}\n", *traceback.format_tb(error.__traceback__)]).rstrip()


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request = f"[{request_id}] " if (request_id := _request_id.get()) else ""
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {request}{record.getMessage().rstrip()}"
        return f"{line}: {trace}" if (trace := _trace_of(record)) else line


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().rstrip(),
            "process": record.process,
            "request_id": _request_id.get(),
            "exception": _trace_of(record),
            **getattr(record, "fields", {}),
        }
        return json.dumps({name: value for name, value in fields.items() if value is not None})
