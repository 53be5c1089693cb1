"""What the commands that call the service share: their options, and the call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click
import httpx

from memory_service.cli.output import fail, print_json, wants_json, warn
from memory_service.client import Client, ServiceError, Unreachable
from memory_service.local.checkout import current_project
from memory_service.protocol.base import Operation
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.reading import read

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=lambda context, _, value: context.meta.update(json=value),
    help="Print the reply as JSON.",
)
project_option = click.option(
    "-p", "--project", default=current_project, help="The project. By default, that of the git checkout you are in."
)
scope_options = options(
    project_option, click.option("-A", "--all-projects", is_flag=True, help="Every project, also inside a checkout.")
)
period_options = options(
    scope_options,
    click.option("--since", metavar="TIME", help="Only recalls from this time on."),
    click.option("--until", metavar="TIME", help="Only recalls before this time."),
)
narrowing_options = options(
    scope_options,
    click.option("--track", help="Only this line of work."),
    click.option("--branch", help="Only this branch."),
    click.option("--agent", "--agent-id", "agent_id", help="Only this agent."),
    click.option("--principal", help="Only what was written for this principal."),
    click.option("--session", "--session-id", "session_id", help="Only this session."),
    click.option("-k", "--kind", "kinds", multiple=True, metavar="KIND", help=f"Only these: {', '.join(Kind)}."),
    click.option("--tier", "tiers", multiple=True, metavar="TIER", help=f"Only these: {', '.join(Tier)}."),
    click.option("-t", "--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Only with all of these tags."),
    click.option("--since", metavar="TIME", help="From this time on."),
    click.option("--until", metavar="TIME", help="Before this time."),
    click.option("--outcome", metavar="RESULT", help="Only with an outcome: success, failure or any."),
)
filter_options = options(
    narrowing_options,
    click.option("--include-noise", "--noise", is_flag=True, default=None, help="Prompts and hook events too."),
    click.option("--include-superseded", is_flag=True, default=None, help="Superseded records too."),
)


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as a request's fields. A repeated option may also hold commas."""
    values = {name: value for name, value in fields.items() if value is not None and value != ()}
    if values.pop("all_projects", False):
        values.pop("project", None)
    return {name: ",".join(value) if isinstance(value, tuple) else value for name, value in values.items()}


@contextmanager
def connected(timeout: float = 60) -> Iterator[Client]:
    try:
        with Client(timeout=timeout, retries=1) as client:
            yield client
    except httpx.InvalidURL as error:
        fail(f"MEMORY_URL is not a URL: {error}.")
    except Unreachable as error:
        advice = f"{error} Start it with `memory-service serve`, or set MEMORY_URL to where it runs."
        fail(advice, ServiceError(503, "unreachable", advice).problem)


def ask(operation: Operation[..., R], fields: dict[str, Any], show: Callable[[R], None]) -> None:
    """Call the service, and show its reply or print it as JSON."""
    try:
        request = read(operation.request_type, fields)
    except ServiceError as error:
        raise click.UsageError(error.detail) from None
    with connected() as client:
        reply = client.call(operation, request)
    if wants_json():
        print_json({"status": "done"} if reply is None else reply)
        return
    show(reply)
    for warning in getattr(reply, "warnings", None) or ():
        warn(warning.message)
    if removed := getattr(reply, "removed_tags", None):
        warn(f"Dropped tags that contradict the record's fields: {', '.join(removed)}.")
