"""MCP on standard input and output: a bridge to the running service, so that every agent shares one database."""

import asyncio
import io
import os
import sys
import time
import uuid
from functools import partial
from typing import Any, BinaryIO

import anyio
import httpx
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from msgspec import structs

from memory_service.agents.registry import agent_named
from memory_service.client import AsyncClient, Unreachable
from memory_service.client.here import asking_for
from memory_service.hooks.session import latest_in
from memory_service.local.address import service_url, switch
from memory_service.local.checkout import checkout_of
from memory_service.local.git import current_branch, real_folder
from memory_service.local.launch import ensure_running, may_start
from memory_service.local.pauses import Pauses
from memory_service.mcp.pausing import refuse_if_it_records
from memory_service.mcp.requests import Defaults
from memory_service.mcp.server import Arguments, server_for
from memory_service.mcp.tools import SERVER_NAME, Call
from memory_service.protocol import jsontext
from memory_service.protocol.audit import INVESTIGATION, PURPOSE_HEADER
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.projects import RESOLVE_PROJECT

_HEAD_START_SECONDS = 60  # by which a session's first hook may come before its bridge


class _Messages(io.StringIO):
    """The lines of a stream, each with its arguments set aside."""

    def __init__(self, stream: BinaryIO, arguments: Arguments) -> None:
        super().__init__()
        self._stream, self._arguments = stream, arguments

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = self._stream.readline()
        try:
            return self._arguments.set_aside(jsontext.parse(line))
        except ServiceError as refusal:
            if refusal.code == "too_large":
                return self._arguments.refuse(line, refusal)
            return line.decode(errors="replace")  # the SDK answers what is unreadable


async def serve(chosen: Defaults) -> None:
    """Until the client closes standard input. The handshake does not wait for the service to start."""
    arguments = Arguments()
    # An agent seldom knows its session's id, but starts a bridge for each. Successes count by their sessions.
    chosen = structs.replace(chosen, session_id=f"mcp-{uuid.uuid4()}")
    call = partial(_call, chosen.agent_id or "", time.time())
    server = server_for(call, lambda: _here(chosen, call), arguments)
    starting = asyncio.create_task(_bring_up())
    try:
        async with stdio_server(anyio.wrap_file(_Messages(sys.stdin.buffer, arguments))) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        starting.cancel()


async def serve_nothing() -> None:
    """For a server that would double another's tools. If it exited, the agent would report a failure."""
    server: Server[Any] = Server(SERVER_NAME)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _here(chosen: Defaults, call: Call) -> Defaults:
    """Read at each call, since the branch and the remote may change while an agent runs."""
    checkout, agent = checkout_of(), agent_named(chosen.agent_id or "")
    moved_to = agent.folder_now() if agent else None
    there = checkout_of(moved_to) if moved_to else None
    folder = moved_to if checkout and there and there.marks[:1] == checkout.marks[:1] else None
    project = chosen.project or (checkout.name if checkout else None)
    if checkout and not checkout.is_chosen and not chosen.project:
        project = (await call(RESOLVE_PROJECT, asking_for(checkout, claim=True))).project
    return structs.replace(chosen, project=project, branch=current_branch(folder))


def _is_paused(agent: str, started: float) -> bool:
    """Only Claude Code tells a bridge its session, and only the first. The hooks know which one is at work here."""
    pauses, folder = Pauses(), real_folder(None)
    sessions = os.environ.get("CLAUDE_CODE_SESSION_ID", ""), latest_in(folder, agent, started - _HEAD_START_SECONDS)
    return not switch("MEMORY_RECORD", True) or any(pauses.cover([folder], session) for session in sessions)


async def _call(agent: str, started: float, operation: Operation[..., Any], request: Request) -> Any:
    if is_paused := _is_paused(agent, started):
        refuse_if_it_records(operation, request)
    await _bring_up()
    try:
        # A client for each call, so that a restart of the service, or its first key, needs no restart of the agent.
        async with AsyncClient(retries=2) as client:
            if is_paused:  # this keeps its queries out of the recall log
                client.http.headers[PURPOSE_HEADER] = INVESTIGATION
            return await client.call(operation, request)
    except httpx.InvalidURL as error:
        raise ServiceError(400, "unreachable", f"MEMORY_URL is not a URL: {error}.") from None
    except Unreachable as error:
        advice = "`memory-service start` starts it, and `memory-service doctor` says what is wrong."
        raise ServiceError(503, "unreachable", f"{error} {advice}") from None


async def _bring_up() -> None:
    if may_start(service_url()):
        await anyio.to_thread.run_sync(ensure_running, abandon_on_cancel=True)
