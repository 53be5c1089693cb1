"""What both clients know of an export and an import. Neither is repeated: a stream cannot be wound back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import msgspec

from memory_service.client.exchange import Unreachable, refusal_in
from memory_service.protocol.archive import EXPORT_PATH, IMPORT_PATH, MEDIA_TYPE, Imported
from memory_service.protocol.errors import ServiceError

_END = re.compile(rb'\n\{"type":"end","lines":(\d+)\}\n\Z')
_TAIL_BYTES = 64


class Download:
    """Watches an export go by, to tell whether all of it came."""

    def __init__(self, project: str | None, user_id: str | None) -> None:
        params = {name: value for name, value in (("project", project), ("user_id", user_id)) if value is not None}
        self.request: dict[str, Any] = {"method": "GET", "url": EXPORT_PATH, "params": params}
        self._lines = 0
        self._tail = b""

    def noted(self, piece: bytes) -> bytes:
        self._lines += piece.count(b"\n")
        self._tail = (self._tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return piece

    def require_whole(self) -> None:
        if not (end := _END.search(self._tail)) or int(end[1]) != self._lines:
            raise ServiceError(502, "cut_off", f"The export broke off after {self._lines:,} lines; run it again.")


def upload(timeout: httpx.Timeout, restore: bool) -> dict[str, Any]:
    """The reply comes when everything is written, however long that takes."""
    url, patient = IMPORT_PATH + "?restore=true" * restore, httpx.Timeout(timeout.connect, read=None)
    return {"method": "POST", "url": url, "headers": {"Content-Type": MEDIA_TYPE}, "timeout": patient}


def report_in(response: httpx.Response) -> Imported:
    if not response.is_success:
        raise refusal_in(response)
    try:
        return msgspec.json.decode(response.content, type=Imported)
    except ValueError:
        raise refusal_in(response) from None


@contextmanager
def reaching(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as error:
        why = str(error) or type(error).__name__
        raise Unreachable(f"No whole answer from memory-service at {url} ({why}).") from error
