from typing import Any

import click

from memory_service.cli.calling import ask, given, json_option
from memory_service.cli.views import show_memory
from memory_service.protocol.memories import CORRECT


@click.command()
@click.argument("id", metavar="ID")
@click.option("-k", "--kind", help="The new kind.")
@click.option("--tier", help="durable, warm or cold.")
@click.option("--track", help="The new line of work; '' clears it.")
@click.option("--branch", help="The new branch; '' clears it.")
@click.option("-t", "--tag", "--tags", "tags", multiple=True, help="These replace its tags.")
@json_option
def command(**fields: Any) -> None:
    """Change a memory's kind, tier, track, branch or tags."""
    ask(CORRECT, given(fields), show_memory)
