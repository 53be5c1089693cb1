"""Audits and indicators."""

from functools import partial
from typing import Any

import click

from memory_service.cli import reports
from memory_service.cli.calling import ask, filter_options, given, json_option, options, period_options
from memory_service.cli.output import safe
from memory_service.cli.reports import show_stats
from memory_service.cli.views import show_memory
from memory_service.protocol import audit as operations
from memory_service.protocol.stats import STATS

_offset = click.option("--offset", type=int, help="How many to pass over, for a later page.")
_period = options(_offset, period_options, json_option)


@click.group(invoke_without_command=True)
@click.option("-n", "--limit", type=int, help="How many distinct queries; 20 by default.")
@_period
@click.pass_context
def audit(context: click.Context, /, **fields: Any) -> None:
    """Replay recent real queries without noise and with it, and report what differs."""
    if context.invoked_subcommand is None:
        ask(operations.AUDIT_REPLAY, given(fields), reports.show_replay)
    elif any(context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE for name in fields):
        raise click.UsageError(f"Put the options after `{context.invoked_subcommand}`.")


@audit.command()
@click.argument("query", nargs=-1, required=True)
@filter_options
@click.option("-n", "--limit", type=int, help="How many results each way; 10 by default.")
@json_option
def compare(query: tuple[str, ...], **fields: Any) -> None:
    """Answer one search without noise and with it."""
    ask(operations.AUDIT_COMPARE, given(fields | {"query": " ".join(query)}), reports.show_noise_comparison)


@audit.command()
@filter_options
@click.option("--dismissed", is_flag=True, help="List the dismissed ones instead.")
@click.option("-n", "--limit", type=int, help="How many; 50 by default.")
@click.option("--cursor", help="Where the page before ended.")
@json_option
def suspects(**fields: Any) -> None:
    """List noise that looks worth keeping, the likeliest first."""
    ask(operations.SUSPECTS, given(fields), reports.show_suspects)


@audit.command()
@click.argument("id", metavar="ID")
@click.option("--tier", help="durable or warm. By default, durable for a prompt and warm for an event.")
@click.option("-k", "--kind", help="Another kind; by default it keeps its own.")
@click.option("--as", "content", metavar="TEXT", help="Leave it as noise, and keep these words as a rule.")
@json_option
def promote(**fields: Any) -> None:
    """Bring a noise record into ordinary recall."""
    ask(operations.PROMOTE, given(fields), show_memory)


@audit.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
def dismiss(ids: tuple[str, ...]) -> None:
    """Take suspects, and every copy of them, off the list. They stay stored.

    For a rule that seems to reverse another, this says that both hold.
    """
    for one in ids:
        ask(operations.DISMISS, {"id": one}, partial(_say, f"Dismissed {one}"))


@audit.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@json_option
def undo(ids: tuple[str, ...]) -> None:
    """Take back a dismissal or a promotion."""
    for one in ids:
        ask(operations.UNDO_REVIEW, {"id": one}, partial(_say, f"Put back {one}"))


def _say(text: str, _reply: object) -> None:
    click.echo(safe(text))


@audit.command()
@click.option("-n", "--limit", type=int, help="How many in each list; 50 by default.")
@click.option("--contains", help="Only searches and lookups with this in their key.")
@_period
def facts(**fields: Any) -> None:
    """Show searches that a fact would have answered, lookups that missed, and facts in doubt."""
    ask(operations.AUDIT_FACTS, given(fields), reports.show_facts_audit)


@click.command()
@period_options
@json_option
def stats(**fields: Any) -> None:
    """Show what is stored, and how recall is doing."""
    ask(STATS, given(fields), show_stats)
