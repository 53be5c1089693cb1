import click

from memory_service.cli.calling import ask, json_option
from memory_service.protocol.links import LINK, UNLINK


@click.command()
@click.argument("from_id")
@click.argument("relation", metavar="relates_to|derived_from|supersedes")
@click.argument("to_id")
@click.option("--remove", is_flag=True, help="Remove the link instead.")
@json_option
def command(remove: bool, **fields: str) -> None:
    """Link two memories of one project."""
    if remove:
        ask(UNLINK, fields, lambda _: click.echo("Removed the link"))
    else:
        ask(LINK, fields, lambda link: click.echo(f"{link.from_id} {link.relation} {link.to_id}"))
