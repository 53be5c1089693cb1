from typing import Any

import click

from memory_service.cli.calling import ask, filter_options, given, json_option
from memory_service.cli.output import note, safe
from memory_service.cli.views import counted
from memory_service.protocol.context import CONTEXT, Context


@click.command()
@click.argument("query", nargs=-1)
@click.option("-d", "--depth", help="light (the default), medium or deep.")
@click.option("--max-tokens", type=int, help="A token is counted as three bytes.")
@click.option("--max-chars", type=int, help="At most this many characters.")
@click.option("--max-items", type=int, help="At most this many records.")
@filter_options
@json_option
def command(query: tuple[str, ...], **fields: Any) -> None:
    """Print text for a prompt; without a QUERY, the briefing."""
    ask(CONTEXT, given(fields | {"query": " ".join(query) or None}), _show)


def _show(context: Context) -> None:
    if context.text:
        click.echo(safe(context.text))
    note(
        f"{context.route}: {counted(len(context.sources), 'record')}, {counted(context.tokens, 'token')}, "
        f"{context.omitted} left out, {context.withheld} withheld as noise"
    )
