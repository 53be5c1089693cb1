from typing import Any

import click

from memory_service.cli.calling import ask, given, json_option, period_options
from memory_service.cli.reports import show_stats
from memory_service.protocol.stats import STATS


@click.command()
@period_options
@json_option
def command(**fields: Any) -> None:
    """Show what is stored, and how recall is doing."""
    ask(STATS, given(fields), show_stats)
