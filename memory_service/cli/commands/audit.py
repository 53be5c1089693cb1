from typing import Any

import click

from memory_service.cli import reports
from memory_service.cli.calling import ask, filter_options, given, json_option, options, period_options
from memory_service.cli.output import safe
from memory_service.cli.views import show_memory
from memory_service.protocol import audit

_period = options(period_options, json_option)


@click.group(invoke_without_command=True)
@click.option("-n", "--limit", type=int, help="How many distinct queries; 20 by default.")
@_period
@click.pass_context
def command(context: click.Context, /, **fields: Any) -> None:
    """Replay recent real queries without noise and with it, and report what differs."""
    if context.invoked_subcommand is None:
        ask(audit.AUDIT_REPLAY, given(fields), reports.show_replay)
    elif any(context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE for name in fields):
        raise click.UsageError(f"Put the options after `{context.invoked_subcommand}`.")


@command.command()
@click.argument("query", nargs=-1, required=True)
@filter_options
@click.option("-n", "--limit", type=int, help="How many results each way; 10 by default.")
@json_option
def compare(query: tuple[str, ...], **fields: Any) -> None:
    """Answer one search without noise and with it."""
    ask(audit.AUDIT_COMPARE, given(fields | {"query": " ".join(query)}), reports.show_both_ways)


@command.command()
@filter_options
@click.option("-n", "--limit", type=int, help="How many; 50 by default.")
@json_option
def suspects(**fields: Any) -> None:
    """List noise that looks worth keeping, the likeliest first."""
    ask(audit.SUSPECTS, given(fields), reports.show_suspects)


@command.command()
@click.argument("id", metavar="ID")
@click.option("--tier", help="durable or warm. By default, durable for a prompt and warm for an event.")
@click.option("-k", "--kind", help="Another kind; by default it keeps its own.")
@json_option
def promote(**fields: Any) -> None:
    """Bring a noise record into ordinary recall."""
    ask(audit.PROMOTE, given(fields), show_memory)


@command.command()
@click.argument("id", metavar="ID")
@json_option
def dismiss(**fields: Any) -> None:
    """Take a suspect, and every copy of it, off the list for good. It stays stored."""
    ask(audit.DISMISS, fields, lambda _: click.echo(safe(f"Dismissed {fields['id']}")))


@command.command()
@click.option("-n", "--limit", type=int, help="How many in each list; 50 by default.")
@_period
def facts(**fields: Any) -> None:
    """Show searches that a fact would have answered, lookups that missed, and facts in doubt."""
    ask(audit.AUDIT_FACTS, given(fields), reports.show_facts_audit)
