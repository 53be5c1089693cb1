"""MCP on standard input and output."""

import asyncio
import os
from contextlib import suppress

import click

from memory_service.agents.claude_code import plugin
from memory_service.local import saved
from memory_service.mcp.requests import Defaults


@click.command()
@click.option("-p", "--project", help="The project. By default, that of the folder you are in.")
@click.option("--agent", "--agent-id", "agent_id", help="The agent that writes, unless a call names one.")
@click.option("--user", "--user-id", "user_id", help="The user that every call is for. By default, MEMORY_USER_ID.")
@click.option("--folder", metavar="FOLDER", help="Where to find the project, if not here. A missing one is ignored.")
@click.option(saved.OPTION, "settings", metavar="FILE", help="Settings that `connect` saved.")
@click.option(plugin.OPTION, "is_plugin", is_flag=True, hidden=True)
def mcp(
    project: str | None,
    agent_id: str | None,
    user_id: str | None,
    folder: str | None,
    settings: str | None,
    is_plugin: bool,
) -> None:
    """Serve MCP on standard input and output, for an agent."""
    from memory_service.mcp.stdio import serve, serve_nothing

    if is_plugin and plugin.is_served_by_connect():
        asyncio.run(serve_nothing())
        return
    try:
        if settings:
            saved.apply(settings)
    except (OSError, ValueError) as error:
        raise click.ClickException(f"{error}. Run `memory-service connect` again.") from None
    with suppress(OSError):
        os.chdir(folder or ".")
    user_id = os.environ.get("MEMORY_USER_ID") if user_id is None else user_id
    asyncio.run(serve(Defaults(project=project, agent_id=agent_id, user_id=user_id)))
