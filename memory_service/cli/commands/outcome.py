from typing import Any

import click

from memory_service.cli.calling import ask, given, json_option
from memory_service.cli.views import show_memory
from memory_service.protocol.memories import RECORD_OUTCOME


@click.command()
@click.argument("id", metavar="ID")
@click.argument("result", metavar="success|failure")
@click.option("--note", help="What happened.")
@click.option("--session", "--session-id", "session_id", help="The session in which it was tried.")
@json_option
def command(**fields: Any) -> None:
    """Record how acting on a memory ended."""
    ask(RECORD_OUTCOME, given(fields), show_memory)
