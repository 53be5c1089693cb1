import sys

import click

from memory_service.cli.calling import json_option
from memory_service.cli.running import show_state, url_option
from memory_service.connect.state import state_of


@click.command()
@url_option
@json_option
def command(url: str) -> None:
    """Say whether the service is running. Exits 1 if it is not."""
    state = state_of(url)
    show_state(state)
    sys.exit(0 if state.health else 1)
