"""Who gets in. It wraps the whole application, so no route can be left outside it."""

import ipaddress
from urllib.parse import urlsplit

from litestar.types import ASGIApp, Receive, Scope, Send

from memory_service.api import problems
from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError
from memory_service.service.caller import LOCAL

_FORWARDING = (b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip", b"via")


def is_loopback(host: str | None) -> bool:
    if host in ("localhost", "127.0.0.1"):
        return True
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            require_this_machine(scope)
        except ServiceError as refusal:
            await refuse(refusal, send)
            return
        scope.setdefault("state", {})["caller"] = LOCAL
        await app(scope, receive, send)

    return guard


def require_this_machine(scope: Scope) -> None:
    """Without keys, being on this machine is the only credential. A proxy or a web page must not borrow it."""
    headers = dict(scope["headers"])
    client = scope.get("client")
    if (client and not is_loopback(client[0])) or any(name in headers for name in _FORWARDING):
        raise _forbidden("forwarded_request", "The request came from another machine or through a proxy")
    host = headers.get(b"host", b"").decode("latin-1")
    if not is_loopback(_host_name(f"//{host}")):
        raise _forbidden("foreign_host", "`Host` must be localhost or 127.0.0.1")
    origin = headers.get(b"origin")
    if origin is not None and origin.decode("latin-1").lower() != f"http://{host}".lower():
        raise _forbidden("foreign_origin", "`Origin` is another site")


async def refuse(refusal: ServiceError, send: Send) -> None:
    body = jsontext.encode(refusal.problem)
    headers = {"content-type": problems.MEDIA_TYPE, "content-length": str(len(body))} | problems.headers_of(refusal)
    raw = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": raw})
    await send({"type": "http.response.body", "body": body, "more_body": False})


def _host_name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _forbidden(code: str, why: str) -> ServiceError:
    return ServiceError(403, code, f"{why}. Until it has keys, the service answers only programs on its own machine.")
