"""The official MCP client, over either transport."""

import re
import sys

from mcp import Client, StdioServerParameters

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def bridge(env, cwd, *options):
    return StdioServerParameters(
        command=sys.executable, args=["-m", "memory_service", "mcp", *options], env=env, cwd=cwd
    )


def first_id(text):
    return _ID.search(text)[0]


class Agent(Client):
    """Calls a tool and returns its text. `use` insists on success, and `refused` on an error."""

    async def use(self, tool, **arguments):
        result = await self.call_tool(f"memory_{tool}", arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    async def refused(self, tool, **arguments):
        result = await self.call_tool(f"memory_{tool}", arguments)
        assert result.is_error, result.content
        return result.content[0].text
