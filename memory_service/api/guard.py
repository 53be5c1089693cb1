"""Who gets in. It wraps the whole application, so no route can be left outside it."""

import ipaddress
import time
from urllib.parse import urlsplit

from litestar.types import ASGIApp, Receive, Scope, Send

from memory_service.api.owner import OwnerKey
from memory_service.api.problems import refuse
from memory_service.local.address import OWNER_HEADER
from memory_service.protocol.errors import ServiceError
from memory_service.service.runtime.callers import LOCAL, NOBODY, Caller, Keyring

# How the names of the headers begin that proxies and tunnels add.
_FORWARDING = (b"forwarded", b"x-forwarded", b"via", b"x-real-ip", b"true-client-ip", b"cf-connecting-ip")
_FILES = ("/", "/openapi.json", "/favicon.ico")
_CONSOLE = "/console/"
_HEALTH = "/health"
_OWNER = OWNER_HEADER.lower().encode()

Headers = dict[bytes, bytes]


def is_loopback(host: str | None) -> bool:
    if host in ("localhost", "127.0.0.1"):
        return True
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_from_this_machine(scope: Scope) -> bool:
    client = scope.get("client")
    return bool(client and is_loopback(client[0])) and not any(
        name.startswith(_FORWARDING) for name, _ in scope["headers"]
    )


def guarded(app: ASGIApp, keyring: Keyring, owner_key: OwnerKey | None) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            scope["state"]["caller"] = await _admit(scope, keyring, owner_key)
        except ServiceError as refusal:
            await refuse(refusal, send)
            return
        await app(scope, receive, send)

    return guard


async def _admit(scope: Scope, keyring: Keyring, owner_key: OwnerKey | None) -> Caller:
    path, headers = scope["path"], dict(scope["headers"])
    is_file = path in _FILES or path.startswith(_CONSOLE)  # the same for everyone, and served without the database
    if not is_file:
        await keyring.refresh()
    if keyring.is_open:
        _require_this_machine(scope, headers)
    if is_file:
        return NOBODY
    scheme, _, rest = headers.get(b"authorization", b"").partition(b" ")
    secret = rest.strip() if scheme.lower() == b"bearer" else b""
    if keyring.is_open:
        shown = secret, headers.get(_OWNER, b"")
        if scope["state"].get("from_owner") or (owner_key and any(map(owner_key.matches, shown))):
            return LOCAL
        if path == _HEALTH:
            return NOBODY
        raise _not_the_owner(owner_key)
    holder = keyring.holder(secret)
    if path == _HEALTH:
        return holder.caller if holder else NOBODY
    if holder is None:
        raise _unauthorised(headers)
    scope["state"]["key_id"] = holder.key_id
    holder.allowance.spend(time.monotonic())
    return holder.caller


def _not_the_owner(key: OwnerKey | None) -> ServiceError:
    detail = "Until it has keys, the service answers only the user who runs it."
    if key:
        detail += f" If that is you, use the key in `{key.path}`, as `Authorization: Bearer KEY`."
    return ServiceError(401, "owner_only", f"{detail} For others, `memory-service keys create` makes keys.")


def _unauthorised(headers: Headers) -> ServiceError:
    if b"authorization" in headers:
        fix = "Set another in MEMORY_API_KEY, or send `Authorization: Bearer KEY`."
        return ServiceError(401, "invalid_key", f"The key is unknown, revoked or expired. {fix}")
    detail = "This service needs a key: send `Authorization: Bearer KEY`, or set MEMORY_API_KEY."
    return ServiceError(401, "key_required", f"{detail} `memory-service keys create` makes one.")


def _require_this_machine(scope: Scope, headers: Headers) -> None:
    """Without keys, the owner's programs get in as they are. A proxy or a web page must not borrow that."""
    if not is_from_this_machine(scope):
        raise _forbidden("forwarded_request", "The request came from another machine or through a proxy")
    host = headers.get(b"host", b"").decode("latin-1")
    if not is_loopback(_host_name(f"//{host}")):
        raise _forbidden("foreign_host", "`Host` must be localhost or 127.0.0.1")
    origin = headers.get(b"origin")
    foreign = origin is not None and origin.decode("latin-1").lower() != f"http://{host}".lower()
    # A page's images and scripts are fetched without `Origin`. A link may be followed from anywhere.
    from_a_page = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    if foreign or (from_a_page and headers.get(b"sec-fetch-mode") != b"navigate"):
        raise _forbidden("foreign_origin", "`Origin` is another site")


def _host_name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _forbidden(code: str, why: str) -> ServiceError:
    return ServiceError(403, code, f"{why}. Until it has keys, the service answers only programs on its own machine.")
