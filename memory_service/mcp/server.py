"""The table of tools as a server of the official SDK."""

import json
import logging
import traceback
from collections.abc import Awaitable, Callable, Mapping
from difflib import get_close_matches
from functools import cache
from itertools import count
from typing import Any, Literal

import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from memory_service import __version__
from memory_service.mcp import replies
from memory_service.mcp.prompts import PROMPTS
from memory_service.mcp.requests import Defaults
from memory_service.mcp.tools import INSTRUCTIONS, SERVER_NAME, TOOLS, Call, Tool
from memory_service.protocol.errors import ServiceError

log = logging.getLogger(__name__)

Context = ServerRequestContext[Any]


class _Named(msgspec.Struct):
    name: str


class _Envelope(msgspec.Struct):
    """A tool's call without its arguments, which are skipped and never built."""

    id: int | str
    method: Literal["tools/call"]
    params: _Named


class Arguments:
    """Carries a tool's arguments past the SDK.

    Its parser refuses a lone surrogate, which capture repairs, and rounds long numbers, which a fact keeps. So a
    message is parsed as every HTTP body is, and the SDK sees a ticket in place of the arguments.
    """

    def __init__(self) -> None:
        self._held: dict[int, object] = {}
        self._tickets = count()

    def set_aside(self, message: object) -> str:
        """The parsed message as the text for the SDK."""
        match message:
            case dict({"method": "tools/call", "id": _, "params": {"arguments": dict(arguments)} as params}):
                ticket = next(self._tickets)
                self._held[ticket] = arguments
                message = {**message, "params": {**params, "arguments": {"ticket": ticket}}}
        try:
            return json.dumps(message, default=float)
        except RecursionError:
            raise ServiceError(422, "invalid", "The message is nested too deep; flatten it.") from None

    def refuse(self, message: bytes, refusal: ServiceError) -> str:
        """The same for one that is too large to parse. If it is a tool's call, the refusal is its result."""
        try:
            call = msgspec.json.decode(message, type=_Envelope)
        except (ValueError, RecursionError):
            return "too large"  # which the SDK answers as unreadable
        ticket = next(self._tickets)
        self._held[ticket] = refusal
        params = {"name": call.params.name, "arguments": {"ticket": ticket}}
        return json.dumps({"jsonrpc": "2.0", "id": call.id, "method": call.method, "params": params})

    def take(self, stand_in: Mapping[str, Any] | None) -> object:
        held = self._held.pop(stand_in["ticket"]) if stand_in else {}
        if isinstance(held, ServiceError):
            raise held
        return held


def server_for(call: Call, defaults: Callable[[], Awaitable[Defaults]], arguments: Arguments) -> Server[Any]:
    async def call_tool(_: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            given, tool = arguments.take(params.arguments), _tool(params.name)
            return _result(await tool.use(given, await defaults(), call))
        except ServiceError as error:
            return _result(replies.refusal(error), failed=True)
        except MCPError:
            raise
        except Exception as error:
            # The SDK would log and send the exception's text, which may quote a record.
            log.error("Unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return _result("internal_error: The service failed; its log says where. Please report this.", failed=True)

    return Server(
        SERVER_NAME,
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
        get_tool_input_schema=lambda _: None,  # no argument is mirrored in a header, so there is nothing to compare
    )


async def _list_tools(_: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_described())


async def _list_prompts(_: Context, __: types.PaginatedRequestParams | None) -> types.ListPromptsResult:
    described = [types.Prompt(name=one.name, title=one.title, description=one.description) for one in PROMPTS.values()]
    return types.ListPromptsResult(prompts=described)


async def _get_prompt(_: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if not (prompt := PROMPTS.get(params.name)):
        raise MCPError(types.INVALID_PARAMS, f"There is no such prompt; use {', '.join(PROMPTS)}.")
    message = types.PromptMessage(role="user", content=types.TextContent(text=prompt.text))
    return types.GetPromptResult(description=prompt.description, messages=[message])


@cache
def _described() -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            input_schema=tool.schema,
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only,
                destructive_hint=tool.destructive,
                idempotent_hint=tool.idempotent,
                open_world_hint=False,
            ),
        )
        for tool in TOOLS.values()
    ]


def _tool(name: str) -> Tool:
    if name not in TOOLS:
        nearest = get_close_matches(name[:64], TOOLS, n=1) or TOOLS
        raise MCPError(types.INVALID_PARAMS, f"There is no such tool; use {', '.join(nearest)}.")
    return TOOLS[name]


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
