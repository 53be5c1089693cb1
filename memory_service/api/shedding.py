"""Under overload, refusing at once what would otherwise queue without bound."""

import asyncio
import logging
import time
from contextlib import suppress

from litestar.types import ASGIApp, Message, Receive, ReceiveMessage, Scope, Send

from memory_service.api.problems import refuse
from memory_service.protocol.archive import IMPORT_PATH
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import KIB, MIB

log = logging.getLogger(__name__)

MOST_REQUESTS = 512
MOST_BODY_BYTES = 128 * MIB
PATIENCE_SECONDS = 30.0

_SPARE_FOR_HEALTH = 32  # or a supervisor would restart a service that is only busy
_SMALL_BODY_BYTES = 64 * KIB  # large bodies cannot crowd these out
_SLOWEST_BYTES_A_SECOND = 4 * KIB
_WARNING_GAP_SECONDS = 10


class Shedder:
    """Counts the requests that are being worked on, and the bytes of their bodies."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._warn_at = 0.0
        self.requests = 0
        self.body_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.requests >= MOST_REQUESTS + _SPARE_FOR_HEALTH * (scope["path"] == "/health"):
            await refuse(self.overloaded(), send)
            return
        # An import holds one line at a time, and has a limit of its own.
        exchange = _Exchange(self, receive, send, streamed=scope["path"] == IMPORT_PATH)
        self.requests += 1
        try:
            await self._app(scope, exchange.receive, exchange.send)
        finally:
            self.requests -= 1
            self.body_bytes -= exchange.held

    def overloaded(self) -> ServiceError:
        if (now := time.monotonic()) > self._warn_at:
            self._warn_at = now + _WARNING_GAP_SECONDS
            log.warning("Shedding load: %d requests and %d MiB in flight", self.requests, self.body_bytes // MIB)
        return ServiceError(503, "overloaded", "The service is too busy, and did nothing; try again shortly.")


class _Exchange:
    """One request's messages. When it is refused in mid-body, the application sees a caller who has left."""

    def __init__(self, shedder: Shedder, receive: Receive, send: Send, *, streamed: bool) -> None:
        self.held = 0
        self._shedder = shedder
        self._receive = receive
        self._send = send
        self._streamed = streamed
        self._patience = PATIENCE_SECONDS
        self._reading = True
        self._refused = False

    async def receive(self) -> ReceiveMessage:
        if self._reading:
            try:
                return await self._next_part()
            except ServiceError as refusal:
                self._reading, self._refused = False, True
                await refuse(refusal, self._send)
        return await self._receive()

    async def send(self, message: Message) -> None:
        self._reading = False
        if not self._refused:
            await self._send(message)

    async def _next_part(self) -> ReceiveMessage:
        message, shedder = await self._in_good_time(), self._shedder
        if message["type"] != "http.request":
            return message
        self._reading = message.get("more_body", False)
        self._patience = min(PATIENCE_SECONDS, self._patience + len(message["body"]) / _SLOWEST_BYTES_A_SECOND)
        if not self._streamed:
            self.held += len(message["body"])
            shedder.body_bytes += len(message["body"])
            too_much = self.held > _SMALL_BODY_BYTES and shedder.body_bytes > MOST_BODY_BYTES
            if too_much or shedder.requests > MOST_REQUESTS + _SPARE_FOR_HEALTH:
                raise shedder.overloaded()
        return message

    async def _in_good_time(self) -> ReceiveMessage:
        """While it waits for its sender, a request takes no one else's place."""
        started = time.monotonic()
        self._shedder.requests -= 1
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._patience):
                    return await self._receive()
        finally:
            self._shedder.requests += 1
            self._patience -= time.monotonic() - started
        raise ServiceError(408, "too_slow", "The body came too slowly, and nothing was done; send it again.")
