import click

from memory_service.cli.connecting import as_json, connection_of, connection_options, show_changes
from memory_service.cli.output import print_json, safe, wants_json
from memory_service.connect.files import carry_out


@click.command()
@connection_options
def command(agent: str, scope: str, dry_run: bool) -> None:
    """Undo `connect`. What was remembered stays."""
    connection = connection_of(agent, scope)
    changes = connection.undoing()
    if not dry_run:
        carry_out(changes)
    if wants_json():
        print_json(as_json(changes, dry_run))
        return
    show_changes(changes, dry_run)
    if not changes:
        click.echo(safe(f"{connection} is not connected."))
    elif not dry_run:
        click.echo(safe(f"{connection} is disconnected from its next session on. What was remembered stays."))
