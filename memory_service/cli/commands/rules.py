"""The rules that were taken from prompts."""

from typing import Any

import click

from memory_service.cli import reports
from memory_service.cli.calling import ask, filter_options, given, json_option
from memory_service.cli.output import safe
from memory_service.protocol.rules import DROP_RULE, RULES


@click.group()
def rules() -> None:
    """List and drop the rules that were taken from prompts."""


@rules.command("list")
@filter_options
@click.option("-n", "--limit", type=int, help="How many; 50 by default.")
@click.option("--offset", type=int, help="How many to pass over, for a later page.")
@json_option
def list_rules(**fields: Any) -> None:
    """List the rules that hold, in the order of the briefing."""
    ask(RULES, given(fields), reports.show_rules)


@rules.command()
@click.argument("id", metavar="ID")
def drop(**fields: Any) -> None:
    """Delete a rule, each time that it was said. The same words are not taken again."""
    ask(DROP_RULE, fields, lambda _: click.echo(safe(f"Dropped {fields['id']}")))
