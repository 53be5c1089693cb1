"""MCP on standard input and output: a bridge to the running service, so that every agent shares one database."""

import asyncio
import io
import sys
import uuid
from typing import Any, BinaryIO

import anyio
import httpx
from mcp.server.stdio import stdio_server
from msgspec import structs

from memory_service.client import AsyncClient, Unreachable
from memory_service.local.address import service_url
from memory_service.local.checkout import current_branch, current_project
from memory_service.local.launch import ensure_running, may_start
from memory_service.mcp.arguments import Arguments
from memory_service.mcp.requests import Defaults
from memory_service.mcp.server import server_for
from memory_service.protocol import jsontext
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError


class _Messages(io.StringIO):
    """The lines of a stream, each with its arguments set aside."""

    def __init__(self, stream: BinaryIO, arguments: Arguments) -> None:
        super().__init__()
        self._stream, self._arguments = stream, arguments

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = self._stream.readline()
        try:
            return self._arguments.set_aside(jsontext.parse(line))
        except ServiceError:
            return line.decode(errors="replace")  # the SDK answers what is unreadable


async def serve(chosen: Defaults) -> None:
    """Until the client closes standard input. The handshake does not wait for the service to start."""
    arguments = Arguments()
    # An agent seldom knows its session's id, but starts a bridge for each. Successes count by their sessions.
    chosen = structs.replace(chosen, session_id=f"mcp-{uuid.uuid4()}")
    server = server_for(_call, lambda: _here(chosen), arguments)
    starting = asyncio.create_task(_bring_up())
    try:
        async with stdio_server(anyio.wrap_file(_Messages(sys.stdin.buffer, arguments))) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        starting.cancel()


def _here(chosen: Defaults) -> Defaults:
    """Read at each call, since the branch changes while an agent runs."""
    return structs.replace(chosen, project=chosen.project or current_project(), branch=current_branch())


async def _call(operation: Operation[..., Any], request: Request) -> Any:
    await _bring_up()
    try:
        # A client for each call, so that a restart of the service, or its first key, needs no restart of the agent.
        async with AsyncClient(retries=2) as client:
            return await client.call(operation, request)
    except httpx.InvalidURL as error:
        raise ServiceError(400, "unreachable", f"MEMORY_URL is not a URL: {error}.") from None
    except Unreachable as error:
        advice = "`memory-service start` starts it, and `memory-service doctor` says what is wrong."
        raise ServiceError(503, "unreachable", f"{error} {advice}") from None


async def _bring_up() -> None:
    if may_start(service_url()):
        await anyio.to_thread.run_sync(ensure_running, abandon_on_cancel=True)
