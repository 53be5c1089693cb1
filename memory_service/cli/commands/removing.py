"""Deleting: show what would go, ask, and delete just that."""

import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import click
from click.core import ParameterSource
from msgspec import structs

from memory_service.cli.calling import (
    ask,
    catch_up,
    connected,
    given,
    json_option,
    narrowing_options,
    options,
    scope_options,
)
from memory_service.cli.output import fail, note, print_json, safe, wants_json
from memory_service.cli.views import counted, show_list
from memory_service.client import Client, Unreachable
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.kinds import Tier
from memory_service.protocol.memories import FORGET, Forgotten
from memory_service.protocol.reading import read
from memory_service.protocol.removal import FORGET_MATCHING, ForgetMatching, Removal

_PATIENCE_SECONDS = 24 * 3600
_PROJECTS_SHOWN = 10
_AT_ONCE = 2_000

asking_options = options(
    click.option("-y", "--yes", is_flag=True, help="Do not ask."),
    click.option("--dry-run", is_flag=True, help="Only show what would be deleted."),
    json_option,
)


def remove(fields: dict[str, Any], *, yes: bool, dry_run: bool) -> None:
    try:
        request = read(ForgetMatching, fields)
    except ServiceError as error:
        raise click.UsageError(error.detail) from None
    with connected(_PATIENCE_SECONDS) as client:
        catch_up(client)
        reply = client.call(FORGET_MATCHING, request)
        if not wants_json():
            _show(reply)
        if reply.confirmation and not dry_run:
            if not yes:
                _ask(reply)
            reply = _delete(client, request, reply)
    if wants_json():
        print_json(reply)
    elif reply.deleted:
        click.echo(f"Forgot {counted(reply.records, 'record')}")


def _delete(client: Client, request: ForgetMatching, preview: Removal) -> Removal:
    """A part at a time, so that whatever stops it, the user learns how far it came."""
    parts: list[Removal] = []
    confirmation = preview.confirmation

    def progress() -> str:
        return f"{sum(part.records for part in parts):,} of {counted(preview.records, 'record')}"

    with _interruption() as interrupted:
        while confirmation and not interrupted.is_set():
            try:
                parts.append(
                    client.call(FORGET_MATCHING, structs.replace(request, confirmation=confirmation, limit=_AT_ONCE))
                )
            except (ServiceError, Unreachable) as error:
                if isinstance(error, ServiceError) and error.code == "preview_outdated":
                    raise
                _stop(f"{error} At least {progress()} were deleted. Run the command again for the rest.")
            confirmation = parts[-1].confirmation
    if confirmation:
        _stop(f"Interrupted: {progress()} were deleted. Run the command again for the rest.")
    return structs.replace(
        preview,
        deleted=True,
        confirmation=None,
        records=sum(part.records for part in parts),
        by_project=sum((Counter(part.by_project) for part in parts), Counter()),
        by_kind=sum((Counter(part.by_kind) for part in parts), Counter()),
    )


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, and lets the part under way finish."""
    interrupted = threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)


def _stop(why: str) -> NoReturn:
    fail(why, ServiceError(503, "interrupted", why).problem)


def _show(preview: Removal) -> None:
    show_list(preview.examples)
    click.echo(safe(_summary(preview)) if preview.confirmation else "Nothing to delete.")
    if preview.queries:
        note(f"The text of {preview.queries:,} logged queries goes too.")
    if preview.earlier_versions:
        note(f"Earlier versions that stay, hidden: {preview.earlier_versions:,}. --earlier-versions takes them too.")
    if preview.spared_evidence:
        note(f"Spared as the evidence of a fact: {counted(preview.spared_evidence, 'record')}.")
    if preview.spared_successors:
        note(f"Spared, as they supersede records that stay: {counted(preview.spared_successors, 'record')}.")
    if preview.spared_facts:
        note(f"Spared: {counted(preview.spared_facts, 'fact')}. `memory-service fact retract` ends one.")


def _summary(preview: Removal) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in preview.by_kind.items())
    projects = [f"{project} ({count:,})" for project, count in preview.by_project.items()]
    if len(projects) > _PROJECTS_SHOWN:
        projects[_PROJECTS_SHOWN:] = [f"{len(projects) - _PROJECTS_SHOWN} more"]
    return f"To delete: {counted(preview.records, 'record')} ({kinds}), in {', '.join(projects)}."


def _ask(preview: Removal) -> None:
    """On standard error, so that the question is seen when the output is redirected."""
    if wants_json():
        note(_summary(preview))
    click.echo(f"Delete {counted(preview.records, 'record')} for good? [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        click.echo(err=True)
    if answer.strip().lower() not in ("y", "yes"):
        why = "Nothing was deleted. Answer y, or add --yes."
        fail(why, ServiceError(409, "not_confirmed", why).problem)


@click.command()
@click.argument("memory_id", metavar="[ID]", required=False)
@narrowing_options
@click.option("--include-evidence", is_flag=True, default=None, help="Also records that a fact cites.")
@click.option("--earlier-versions", is_flag=True, default=None, help="Also the versions that they superseded.")
@click.option(
    "--path", type=click.Path(path_type=Path, readable=False), help="Only what was ingested from this file or folder."
)
# Always so here, but whoever has looked with `recent` can keep their options.
@click.option("--include-noise", "--noise", is_flag=True, expose_value=False, hidden=True)
@click.option("--include-superseded", is_flag=True, expose_value=False, hidden=True)
@asking_options
def forget(memory_id: str | None, yes: bool, path: Path | None, dry_run: bool, **fields: Any) -> None:
    """Delete a memory for good, or after asking, all that filters match: noise and superseded records too."""
    filters = given(fields | {"path": path and _as_ingested(path)})
    named = filters.keys() - {"include_evidence", "earlier_versions"}
    if click.get_current_context().get_parameter_source("project") is ParameterSource.DEFAULT:
        named.discard("project")  # standing in a checkout is no request to delete its project
    if memory_id or click.get_current_context().get_parameter_source("user_id") is ParameterSource.ENVIRONMENT:
        named.discard("user_id")
    if memory_id is None:
        if not named:
            raise click.UsageError("Give an ID, or at least one filter, such as --session or --project.")
        remove(filters, yes=yes, dry_run=dry_run)
    elif named or dry_run:
        raise click.UsageError("An ID goes without filters and --dry-run; `memory-service show ID` shows the record.")
    else:
        request = {"id": memory_id, "user_id": fields["user_id"], "earlier_versions": fields["earlier_versions"]}
        ask(FORGET, request, partial(_show_forgotten, memory_id))


def _as_ingested(path: Path) -> str:
    from memory_service.ingest.markdown.origins import Place

    return Place.of(path).path


def _show_forgotten(memory_id: str, reply: Forgotten | None) -> None:
    also = f" and {counted(len(reply.also_forgotten), 'earlier version')}" if reply and reply.also_forgotten else ""
    click.echo(f"Forgot {memory_id}{also}")
    if reply and (hidden := reply.still_hidden):
        click.echo(f"Still stored, and hidden: {counted(len(hidden), 'earlier version')}.")
        note(f"To forget them too: memory-service forget {hidden[0]} --earlier-versions")
        note(f"To make the latest current: memory-service link --remove {memory_id} supersedes {hidden[0]}")


# No `m`: some would mean minutes, and some months.
_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 7 * 24, "week": 7 * 24, "y": 365 * 24, "year": 365 * 24}
_AGE = re.compile(rf"([0-9]{{1,9}}) *({'|'.join(_HOURS)})s?")


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    if not (age := _AGE.fullmatch(text.strip().lower())):
        raise click.BadParameter("give a number and a unit, as in 36h, 90d, 8w or 1y.")
    try:
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    except OverflowError:
        raise click.BadParameter("nothing is that old.") from None


@click.command()
@click.option("--older-than", "until", metavar="AGE", callback=_moment, help="36h, 90d, 8w or 1y.")
@click.option("--expired", is_flag=True, help="Only the records that have expired.")
@scope_options
@click.option("-k", "--kind", "kinds", multiple=True, metavar="KIND", help="Only these kinds.")
@asking_options
def prune(expired: bool, yes: bool, dry_run: bool, **fields: Any) -> None:
    """Delete old cold records and expired ones, after asking. The evidence of a fact is spared."""
    if expired == (fields["until"] is not None):
        raise click.UsageError("Give either --older-than or --expired.")
    remove(given(fields) | ({"expired": True} if expired else {"tiers": Tier.COLD.value}), yes=yes, dry_run=dry_run)
