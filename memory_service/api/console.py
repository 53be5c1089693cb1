"""The web console: static files, which use the public API like any other client."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from litestar import Response, route
from litestar.exceptions import NotFoundException

import memory_service
from memory_service.api.routes import HttpRequest

_FOLDER = Path(memory_service.__file__).with_name("console")
# Not `mimetypes`, whose answers depend on the machine: a browser runs no module that has the wrong type.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, some browsers send `Origin: null`, which is refused
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _File(NamedTuple):
    body: bytes
    media_type: str
    tag: str


@cache
def _files() -> dict[str, _File]:
    """By URL path. A request is only ever looked up here, so it cannot name anything else on the disk."""
    files = {}
    for path in _FOLDER.rglob("*"):
        if media_type := _MEDIA_TYPES.get(path.suffix):
            body = path.read_bytes()
            url = "/" if path.name == "index.html" else f"/console/{path.relative_to(_FOLDER).as_posix()}"
            files[url] = _File(body, media_type, f'"{sha256(body).hexdigest()[:20]}"')
    return files


@route(["/", "/console/{name:path}"], http_method=["GET", "HEAD"])
async def console(request: HttpRequest) -> Response[bytes]:
    file = _files().get(request.scope["path"])
    if file is None:
        raise NotFoundException
    headers = _HEADERS | {"ETag": file.tag}
    if file.tag in request.headers.get("If-None-Match", ""):
        return Response(b"", status_code=304, media_type=file.media_type, headers=headers)
    return Response(file.body, media_type=file.media_type, headers=headers)
