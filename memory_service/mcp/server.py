"""The table of tools as a server of the official SDK."""

import logging
import traceback
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from memory_service import __version__
from memory_service.mcp import replies
from memory_service.mcp.arguments import Arguments
from memory_service.mcp.requests import Defaults
from memory_service.mcp.tools import INSTRUCTIONS, SERVER_NAME, TOOLS, Call, Tool
from memory_service.protocol.errors import ServiceError

log = logging.getLogger(__name__)

Context = ServerRequestContext[Any]


def server_for(call: Call, defaults: Callable[[], Defaults], arguments: Arguments) -> Server[Any]:
    async def call_tool(_: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        given, tool = arguments.take(params.arguments), _tool(params.name)
        try:
            return _result(await tool.use(given, defaults(), call))
        except ServiceError as error:
            return _result(replies.refusal(error), failed=True)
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
        get_tool_input_schema=lambda _: None,  # no argument is mirrored in a header, so there is nothing to compare
    )


async def _list_tools(_: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_described())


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
