import asyncio
import os
from contextlib import suppress

import click

from memory_service.local import saved
from memory_service.mcp.requests import Defaults


@click.command()
@click.option("-p", "--project", help="The project. By default, that of the git checkout you are in.")
@click.option("--agent", "--agent-id", "agent_id", help="The agent that writes, unless a call names one.")
@click.option("--folder", metavar="FOLDER", help="Where to find the project, if not here. A missing one is ignored.")
@click.option(saved.OPTION, "settings", metavar="FILE", help="Settings that `connect` saved.")
def command(project: str | None, agent_id: str | None, folder: str | None, settings: str | None) -> None:
    """Serve MCP on standard input and output, for an agent."""
    from memory_service.mcp.stdio import serve

    try:
        if settings:
            saved.apply(settings)
    except (OSError, ValueError) as error:
        raise click.ClickException(f"{error}. Run `memory-service connect` again.") from None
    with suppress(OSError):
        os.chdir(folder or ".")
    asyncio.run(serve(Defaults(project=project, agent_id=agent_id)))
