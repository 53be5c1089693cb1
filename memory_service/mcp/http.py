"""Streamable HTTP, without sessions: each message gets a server of its own, so any worker can answer any message."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from memory_service.mcp.requests import Defaults
from memory_service.mcp.server import Arguments, server_for
from memory_service.mcp.tools import Call

Event = MutableMapping[str, Any]


@dataclass
class Answer:
    """A JSON-RPC reply, or for a notification no body."""

    status: int = 500
    body: bytearray = field(default_factory=bytearray)

    async def send(self, event: Event) -> None:
        self.status = event.get("status", self.status)
        self.body += event.get("body", b"")


async def answer(scope: Mapping[str, Any], message: object, call: Call, defaults: Defaults) -> Answer:
    """`Host`, `Origin`, the key and the body's type and size are checked before, as on every route."""

    async def given_defaults() -> Defaults:
        return defaults

    arguments, reply = Arguments(), Answer()
    body = arguments.set_aside(message).encode()
    events = iter([{"type": "http.request", "body": body, "more_body": False}])

    async def receive() -> Event:
        return next(events, {"type": "http.disconnect"})

    headers = [(name, value) for name, value in scope["headers"] if name not in (b"content-length", b"content-type")]
    headers.append((b"content-type", b"application/json"))
    manager = StreamableHTTPSessionManager(
        server_for(call, given_defaults, arguments), json_response=True, stateless=True
    )
    async with manager.run():
        await manager.handle_request({**scope, "headers": headers}, receive, reply.send)
    return reply
