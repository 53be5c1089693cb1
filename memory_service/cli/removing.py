"""What `forget` and `prune` share: show what would go, ask, and delete just that."""

import sys
from typing import Any

import click
from msgspec import structs

from memory_service.cli.calling import connected, json_option, options
from memory_service.cli.output import fail, note, print_json, safe, wants_json
from memory_service.cli.views import counted, show_list
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.reading import read
from memory_service.protocol.removal import FORGET_MATCHING, ForgetMatching, Removal

_PATIENCE_SECONDS = 24 * 3600
_PROJECTS_SHOWN = 10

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
        reply = client.call(FORGET_MATCHING, request)
        if not wants_json():
            _show(reply)
        if reply.confirmation and not dry_run:
            if not yes:
                _ask(reply)
            reply = client.call(FORGET_MATCHING, structs.replace(request, confirmation=reply.confirmation))
    if wants_json():
        print_json(reply)
    elif reply.deleted:
        click.echo(f"Forgot {counted(reply.records, 'record')}")


def _show(preview: Removal) -> None:
    show_list(preview.examples)
    click.echo(safe(_summary(preview)) if preview.records else "Nothing to delete.")
    if preview.spared_evidence:
        note(f"Spared as the evidence of a fact: {counted(preview.spared_evidence, 'record')}.")
    if preview.spared_successors:
        note(
            f"Spared, so that what they supersede stays out of recall: {counted(preview.spared_successors, 'record')}."
        )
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
