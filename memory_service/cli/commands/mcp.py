import asyncio

import click

from memory_service.mcp.requests import Defaults


@click.command()
@click.option("-p", "--project", help="The project. By default, that of the git checkout you are in.")
@click.option("--agent", "--agent-id", "agent_id", help="The agent that writes, unless a call names one.")
def command(project: str | None, agent_id: str | None) -> None:
    """Serve MCP on standard input and output, for an agent."""
    from memory_service.mcp.stdio import serve

    asyncio.run(serve(Defaults(project=project, agent_id=agent_id)))
