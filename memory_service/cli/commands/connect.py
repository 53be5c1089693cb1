import click

from memory_service.cli.connecting import as_json, connection_of, connection_options, show_changes
from memory_service.cli.output import print_json, safe, wants_json, warn
from memory_service.connect.connection import Connection
from memory_service.connect.files import carry_out
from memory_service.local import launch
from memory_service.local.address import service_url
from memory_service.protocol.errors import SetupError


@click.command()
@connection_options
def command(agent: str, scope: str, dry_run: bool) -> None:
    """Give a coding agent the hooks and the MCP server. Its other settings stay."""
    connection = connection_of(agent, scope)
    changes, steps, settings = connection.making(), connection.steps(), list(connection.settings())
    if not dry_run:
        carry_out(changes)
    if launch.can_start(url := service_url()) and not launch.answers(url, 1):
        steps.insert(0, "Run `memory-service start`: its first start downloads the model. Later, a session starts it.")
    if connection.project and _is_connected_for_the_user(connection):
        warn(f"{connection.agent.title} is connected for this user too, so events may be stored twice.")
    if wants_json():
        print_json(as_json(changes, dry_run) | {"settings": settings, "steps": steps})
        return
    show_changes(changes, dry_run)
    if settings and changes:
        click.echo(safe(f"The agent {'would get' if dry_run else 'gets'} this shell's {', '.join(settings)}."))
    state = "is already" if not changes else "would be" if dry_run else "is now"
    click.echo(safe(f"{connection} {state} connected. What is left for you:"))
    for number, step in enumerate([*steps, "Check it all with `memory-service doctor`."], 1):
        click.echo(safe(f"  {number}. {step}"))


def _is_connected_for_the_user(connection: Connection) -> bool:
    try:
        return Connection(connection.agent, None).installed() is not None
    except SetupError:
        return False
