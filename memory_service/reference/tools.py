"""The MCP tools, as an agent is told of them."""

from collections.abc import Iterator

from memory_service.mcp.tools import TOOLS
from memory_service.reference.markdown import fields


def blocks() -> Iterator[str]:
    yield "# MCP tools\n\nAn agent reads these descriptions. [MCP](../mcp.md) shows how to connect a client."
    for tool in TOOLS.values():
        hint = " (read-only)" if tool.read_only else " (destructive)" if tool.destructive else ""
        yield f"## {tool.name}\n\n{tool.title}{hint}. {tool.description}"
        yield fields(tool.schema, "Argument")
