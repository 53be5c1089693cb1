"""Limits on a connection that uvicorn does not have: on their number, on headers, and on peers that stall."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from memory_service.api import owner, problems
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import KIB

MOST_CONNECTIONS = 4_096
HEAD_BYTES = 128 * KIB
STALL_SECONDS = 60.0


class Connection(HttpToolsProtocol):
    _head_bytes: int | None = None
    _awaiting_request: asyncio.TimerHandle | None = None
    _awaiting_reader: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > MOST_CONNECTIONS:
            self._turn_away(ServiceError(503, "overloaded", "The service has too many connections; try again shortly."))
        # Asked now, while the peer's port is still its own. Each request's state starts as a copy of this.
        self.app_state = {"from_owner": bool(self.client and self.server and owner.is_owner(self.client, self.server))}
        self._expect_request()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in filter(None, (self._awaiting_request, self._awaiting_reader)):
            timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > HEAD_BYTES:
                self._turn_away(ServiceError(431, "too_large", f"The headers are over {HEAD_BYTES:,} bytes."))
        if self.cycle is None or self.cycle.response_complete:
            self._expect_request()

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if self._awaiting_request:
            self._awaiting_request.cancel()
        self._head_bytes = self._awaiting_request = None
        super().on_headers_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_reading(unsent_before=None)

    def resume_writing(self) -> None:
        if self._awaiting_reader:
            self._awaiting_reader.cancel()
        super().resume_writing()

    def _expect_request(self) -> None:
        """A trickle of bytes does not put this off."""
        if self._awaiting_request is None:
            self._awaiting_request = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def _expect_reading(self, unsent_before: int | None) -> None:
        """A peer that reads nothing would keep its reply in our memory, and an export's snapshot open."""
        unsent = self.transport.get_write_buffer_size()
        if unsent == unsent_before:
            self.transport.abort()
        else:
            self._awaiting_reader = self.loop.call_later(STALL_SECONDS, self._expect_reading, unsent)

    def _turn_away(self, refusal: ServiceError) -> None:
        headers, body = problems.rendered(refusal)
        lines = [b"%s: %s\r\n" % header for header in [*headers, (b"connection", b"close")]]
        self.transport.write(b"".join([STATUS_LINE[refusal.status], *lines, b"\r\n", body]))
        self.transport.close()
