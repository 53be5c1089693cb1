"""What the commands that call the service share: their options, and the call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import click
import httpx
from msgspec.inspect import ListType, type_info
from msgspec.structs import FieldInfo, fields

from memory_service.cli.output import fail, print_json, wants_json, warn
from memory_service.client import Client, ServiceError, Unreachable
from memory_service.client.here import asking_for
from memory_service.local.checkout import PROJECT_FILE, checkout_of
from memory_service.local.git import real_folder
from memory_service.local.zone import own_zone
from memory_service.protocol import jsontext
from memory_service.protocol.audit import INVESTIGATION, PURPOSE_HEADER
from memory_service.protocol.base import Operation
from memory_service.protocol.projects import RESOLVE_PROJECT
from memory_service.protocol.reading import BOUNDS, main_type, read, split_list
from memory_service.protocol.recall import Narrowing
from memory_service.protocol.times import read_bound, read_zone

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")

_REPLAY_SECONDS = 60


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


_DAYS_BACK = {"today": 0, "yesterday": 1}


def _bound(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    """Whoever types a day means their own."""
    if text is None:
        return None
    zone = read_zone(own_zone())
    if (back := _DAYS_BACK.get(text.strip().lower())) is not None:
        text = str(datetime.now(zone).date() - timedelta(days=back))
    try:
        return read_bound(text, zone).isoformat()
    except ValueError as error:
        raise click.BadParameter(f"it {error}.") from None


json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=lambda context, _, value: context.meta.update(json=value),
    help="Print the reply as JSON.",
)


def project_here(*, writing: bool) -> str | None:
    """A folder without git has none to read until something has been written there. The home folder never has one."""
    checkout = checkout_of()
    if checkout is None or checkout.is_chosen:
        return checkout.name if checkout else None
    is_plain = not checkout.has_git and not checkout.declared
    if is_plain and real_folder(None) == real_folder(str(Path.home())):
        return None
    try:
        with Client(retries=0) as client:
            found = client.call(RESOLVE_PROJECT, asking_for(checkout, claim=writing or not is_plain))
    except (Unreachable, httpx.InvalidURL):
        return checkout.name  # the command's own call says what is wrong
    if found.not_allowed:
        warn(
            f"{PROJECT_FILE} names {found.not_allowed}, which is another's. `memory-service projects allow` shares it."
        )
    return None if is_plain and found.is_empty and not writing else found.project


def _project_option(*, writing: bool) -> Callable[[F], F]:
    def given_or_here(_context: click.Context, _option: click.Parameter, project: str | None) -> str | None:
        return project_here(writing=writing) if project is None else project

    return click.option(
        "-p", "--project", callback=given_or_here, help="The project. By default, that of the folder you are in."
    )


user_option = click.option("--user", "--user-id", "user_id", envvar="MEMORY_USER_ID", help="The user that this is for.")
all_users_option = click.option("--all-users", is_flag=True, default=None, help="For an admin: every user's records.")
project_option = options(_project_option(writing=False), user_option)
written_project_option = options(_project_option(writing=True), user_option)
scope_options = options(
    project_option, click.option("-A", "--all-projects", is_flag=True, help="Every project, also inside a checkout.")
)
period_options = options(
    scope_options,
    all_users_option,
    click.option("--since", metavar="TIME", callback=_bound, help="Only recalls from this time on, such as 7d."),
    click.option("--until", metavar="TIME", callback=_bound, help="Only recalls before this time."),
)

_OTHER_SPELLINGS = {
    "agent_id": ["--agent", "--agent-id"],
    "session_id": ["--session", "--session-id"],
    "kinds": ["-k", "--kind"],
    "tiers": ["--tier"],
    "tags": ["-t", "--tag", "--tags"],
}
_METAVARS = {
    "kinds": "KIND",
    "tiers": "TIER",
    "tags": "TAG",
    "since": "TIME",
    "until": "TIME",
    "outcome": "RESULT",
    "metadata": "JSON",
    "projects": "NAMES",
}


def _filter_option(field: FieldInfo) -> Callable[[F], F]:
    return click.option(
        *_OTHER_SPELLINGS.get(field.name, [f"--{field.name.replace('_', '-')}"]),
        field.name,
        multiple=isinstance(main_type(type_info(field.type)), ListType),
        metavar=_METAVARS.get(field.name),
        callback=_bound if field.name in BOUNDS else None,
        help=field.type.__metadata__[-1].description,
    )


narrowing_options = options(
    scope_options, *(_filter_option(one) for one in fields(Narrowing) if one.name not in ("project", "user_id"))
)
filter_options = options(
    narrowing_options,
    click.option("--include-noise", "--noise", is_flag=True, default=None, help="Prompts and hook events too."),
    click.option("--include-superseded", is_flag=True, default=None, help="Superseded records too."),
    all_users_option,
)


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as a request's fields. A repeated option may also hold commas."""
    values = {name: value for name, value in fields.items() if value is not None and value != ()}
    if values.pop("all_projects", False) or "projects" in values:
        values.pop("project", None)
    if "projects" in values:
        values["projects"] = split_list(",".join(values["projects"]))
    if isinstance(values.get("metadata"), str):
        try:
            values["metadata"] = jsontext.parse(values["metadata"].encode(errors="replace"))
        except ServiceError:
            raise click.BadParameter("it is not JSON.", param_hint="--metadata") from None
    return {name: ",".join(value) if isinstance(value, tuple) else value for name, value in values.items()}


@contextmanager
def connected(timeout: float = 60, *, counted: bool = True) -> Iterator[Client]:
    """Unless they are `counted`, its reads stay out of the indicators of recall."""
    try:
        with Client(timeout=timeout, retries=1) as client:
            client.http.headers.update({} if counted else {PURPOSE_HEADER: INVESTIGATION})
            yield client
    except httpx.InvalidURL as error:
        fail(f"MEMORY_URL is not a URL: {error}.")
    except Unreachable as error:
        advice = f"{error} Start it with `memory-service start`, or set MEMORY_URL to where it runs."
        fail(advice, ServiceError(503, "unreachable", advice).problem)


def catch_up(client: Client) -> None:
    """Before deleting or rewriting: what still waits in the spool would arrive afterwards, untouched."""
    from memory_service.hooks import spool

    while spool.replay(client.url, _REPLAY_SECONDS, postponed_too=True):
        pass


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
