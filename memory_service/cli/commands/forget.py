from typing import Any

import click
from click.core import ParameterSource

from memory_service.cli.calling import ask, given, narrowing_options
from memory_service.cli.removing import asking_options, remove
from memory_service.protocol.memories import FORGET


@click.command()
@click.argument("memory_id", metavar="[ID]", required=False)
@narrowing_options
@click.option("--include-evidence", is_flag=True, default=None, help="Also records that a fact cites.")
# Always so here, but whoever has looked with `recent` can keep their options.
@click.option("--include-noise", "--noise", is_flag=True, expose_value=False, hidden=True)
@click.option("--include-superseded", is_flag=True, expose_value=False, hidden=True)
@asking_options
def command(memory_id: str | None, yes: bool, dry_run: bool, **fields: Any) -> None:
    """Delete a memory for good, or after asking, all that filters match: noise and earlier versions too."""
    filters = given(fields)
    named = filters.keys() - {"include_evidence"}
    if click.get_current_context().get_parameter_source("project") is ParameterSource.DEFAULT:
        named.discard("project")  # standing in a checkout is no request to delete its project
    if memory_id is None:
        if not named:
            raise click.UsageError("Give an ID, or at least one filter, such as --session or --project.")
        remove(filters, yes=yes, dry_run=dry_run)
    elif named or dry_run:
        raise click.UsageError("An ID goes without filters and --dry-run; `memory-service show ID` shows the record.")
    else:
        ask(FORGET, {"id": memory_id}, lambda _: click.echo(f"Forgot {memory_id}"))
