import click

from memory_service.cli.calling import ask, json_option
from memory_service.protocol.memories import FORGET


@click.command()
@click.argument("memory_id", metavar="ID")
@json_option
def command(memory_id: str) -> None:
    """Delete a memory for good."""
    ask(FORGET, {"id": memory_id}, lambda _: click.echo(f"Forgot {memory_id}"))
