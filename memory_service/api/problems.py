"""Every failure leaves as an RFC 9457 problem."""

import logging
import traceback
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException
from litestar.types import Send

from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_ROUTING = {
    404: ("route_not_found", "There is no such route; GET /openapi.json lists them."),
    405: ("method_not_allowed", "This route does not take that method; the Allow header lists those it does."),
}


def headers_of(error: ServiceError) -> dict[str, str]:
    if error.status == HTTPStatus.UNAUTHORIZED:
        return {"WWW-Authenticate": "Bearer"}
    return {} if error.retry_after is None else {"Retry-After": str(error.retry_after)}


def respond(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    refusal = as_refusal(error)
    headers = headers_of(refusal) | dict(error.headers or {} if isinstance(error, HTTPException) else {})
    return Response(
        jsontext.encode(refusal.problem), status_code=refusal.status, media_type=MEDIA_TYPE, headers=headers
    )


def rendered(refusal: ServiceError) -> tuple[list[tuple[bytes, bytes]], bytes]:
    """Headers and body, for those who refuse before the application is reached."""
    body = jsontext.encode(refusal.problem)
    headers = {"content-type": MEDIA_TYPE, "content-length": str(len(body))} | headers_of(refusal)
    return [(name.lower().encode(), value.encode()) for name, value in headers.items()], body


async def refuse(refusal: ServiceError, send: Send) -> None:
    headers, body = rendered(refusal)
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})


def as_refusal(error: Exception) -> ServiceError:
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, HTTPException) and error.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
        return ServiceError(error.status_code, *_ROUTING.get(error.status_code, ("unreadable", error.detail)))
    # The text of an exception may quote a record, so only its type and its place are logged.
    log.error("Unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return ServiceError(500, "internal_error", "The service failed; its log says where. Please report this.")
