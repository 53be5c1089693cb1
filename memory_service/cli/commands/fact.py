"""Facts, by their exact keys."""

from decimal import Decimal
from typing import Any

import click

from memory_service.cli.calling import (
    all_users_option,
    ask,
    given,
    json_option,
    options,
    project_option,
    scope_options,
    written_project_option,
)
from memory_service.cli.output import note, safe
from memory_service.cli.views import fact_state, fact_value, shortened, show_fact, show_more, show_table, when
from memory_service.protocol import facts, jsontext
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.facts import FactList, FactPage

_common = options(project_option, json_option)
_paging = options(
    click.option("-n", "--limit", type=int, help="How many; 50 by default."),
    click.option("--cursor", help="Where the page before ended."),
)
_backing = options(
    click.option("--note", help="A remark to keep with it."),
    click.option("--evidence", multiple=True, metavar="ID", help="A memory that backs it; may be repeated."),
    click.option("--principal", help="On whose behalf."),
)


@click.group()
def fact() -> None:
    """Set and look up exact values."""


@fact.command("set", context_settings={"ignore_unknown_options": True})  # a value may be a negative number
@click.argument("key")
@click.argument("value")
@click.option("--text", is_flag=True, help="Keep VALUE as text even if it reads as JSON.")
@click.option("--if-version", type=int, help="Only if this version is current; 0 if there must be none.")
@click.option("--stale-after", metavar="TIME", help="When it should be checked again.")
@click.option("--source", help="Where it comes from.")
@click.option("--agent", "--agent-id", "agent_id", help="The agent that sets it.")
@_backing
@written_project_option
@json_option
def set_fact(value: str, text: bool, evidence: tuple[str, ...], **fields: Any) -> None:
    """Set KEY to VALUE, which is read as JSON if it is JSON."""
    request = given(fields | {"evidence": list(evidence) or None})
    ask(facts.SET_FACT, request | {"value": value if text else _read_value(value)}, show_fact)


@fact.command()
@click.argument("key")
@click.option("--as-of", metavar="TIME", help="The value that held then.")
@click.option("--value", "only_value", is_flag=True, help="Print the value alone, for scripts.")
@_common
def get(only_value: bool, **fields: Any) -> None:
    """Look up KEY."""
    ask(facts.GET_FACT, given(fields), _show_value if only_value else show_fact)


@fact.command("list")
@click.option("--prefix", help="Only keys that start with this.")
@click.option("--contains", help="Only keys that hold this anywhere, in any case.")
@click.option("--state", help="current (the default), stale, unverified, verified or retracted.")
@_paging
@scope_options
@all_users_option
@json_option
def list_facts(**fields: Any) -> None:
    """List facts by their keys."""
    ask(facts.LIST_FACTS, given(fields) | {"all_projects": fields["all_projects"]}, _show_page)


@fact.command()
@click.argument("key")
@_paging
@_common
def history(**fields: Any) -> None:
    """List every version of KEY, newest first."""
    ask(facts.FACT_HISTORY, given(fields), _show_page)


@fact.command()
@click.argument("key")
@click.argument("version", type=int)
@click.option("--stale-after", metavar="TIME", help="When it should be checked next.")
@_backing
@_common
def verify(evidence: tuple[str, ...], **fields: Any) -> None:
    """Say that you checked this VERSION of KEY. It is then no longer stale."""
    ask(facts.VERIFY_FACT, given(fields | {"evidence": list(evidence) or None}), show_fact)


@fact.command()
@click.argument("key")
@click.option("--purge", is_flag=True, help="Delete its history too.")
@_common
def retract(**fields: Any) -> None:
    """End the current value of KEY."""
    ask(facts.RETRACT_FACT, given(fields), lambda _: click.echo(safe(f"Retracted {fields['key']}")))


def _read_value(text: str) -> Any:
    """A number that would not come back as typed, such as the version 3.10, stays text."""
    try:
        value = jsontext.parse(text.encode(errors="replace"))
    except ServiceError:
        return text
    return text if isinstance(value, float | Decimal) and repr(value) != text else value


def _show_value(fact: facts.Fact) -> None:
    click.echo(safe(fact.value if isinstance(fact.value, str) else fact_value(fact)))


def _show_page(page: FactPage | FactList) -> None:
    rows = [
        (
            f"{f.key} ({f.project})" if len({one.project for one in page.results}) > 1 else f.key,
            shortened(fact_value(f), 60),
            f.version,
            when(f.valid_from),
            f.valid_to and when(f.valid_to),
            f.principal,
            fact_state(f),
        )
        for f in page.results
    ]
    if rows:
        show_table(["key", "value", "version", "from", "to", "by", "state"], rows)
    else:
        note("No facts.")
    show_more(page.next_cursor, page.total if isinstance(page, FactList) else None)
