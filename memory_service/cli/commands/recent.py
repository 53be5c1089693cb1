from typing import Any

import click

from memory_service.cli.calling import ask, filter_options, given, json_option
from memory_service.cli.output import note
from memory_service.cli.views import show_list, show_more
from memory_service.protocol.recall import RECENT, MemoryPage


@click.command()
@filter_options
@click.option("-n", "--limit", type=int, help="How many records; 20 by default.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def command(**fields: Any) -> None:
    """List the newest records."""
    ask(RECENT, given(fields), _show)


def _show(page: MemoryPage) -> None:
    show_list(page.results)
    if not page.results:
        note("No records. Add one with `memory-service capture`, or look wider with --all-projects --include-noise.")
    show_more(page.next_cursor)
