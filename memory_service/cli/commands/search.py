from typing import Any

import click

from memory_service.cli.calling import ask, filter_options, given, json_option
from memory_service.cli.views import show_search
from memory_service.protocol.recall import SEARCH


@click.command()
@click.argument("query", nargs=-1, required=True)
@filter_options
@click.option("-n", "--limit", type=int, help="How many results; 10 by default.")
@click.option("--rerank", is_flag=True, help="Slower, and more accurate in English.")
@click.option("--explain", is_flag=True, help="Show the parts of each score.")
@json_option
def command(query: tuple[str, ...], **fields: Any) -> None:
    """Search by meaning and by words."""
    ask(SEARCH, given(fields | {"query": " ".join(query)}), show_search)
